"""The teaching app: scenes, routes and static files."""
