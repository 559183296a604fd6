"""The leakage audit, a check a file or folder.

`audit` serves users; `design` and `inspect` serve a study before and after its split. The checks
that `registry` lists share the `table` under audit, a `subsample` of it and the `quick_model`.
"""
