// Sends a file, showing how far it has come until the page has been drawn from it.

const panel = document.getElementById("sending");
let request;

export function send(input, file, arrived) {
  const message = document.getElementById(`${input.name}-message`);
  const [words, bar, cancel] = panel.querySelectorAll("span, progress, button");
  input.value = "";
  if (file.size > input.dataset.most) {
    message.textContent = `That file is over ${input.dataset.most / 1e6} MB. Use the command line for it.`;
    return;
  }
  request?.abort();
  const own = (request = new XMLHttpRequest()); // fetch does not report an upload's progress
  own.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / (total || 1));
  own.onerror = () => (message.textContent = "That file could not be sent. Choose it again.");
  own.onloadend = async () => {
    if (own.status === 200) {
      words.textContent = `Reading ${file.name}`;
      bar.removeAttribute("value");
      cancel.hidden = true;
      await arrived(own.responseText);
    } else if (own.status) message.textContent = own.responseText;
    if (request === own) panel.hidden = true;
  };
  cancel.onclick = () => own.abort();
  [words.textContent, message.textContent] = [`Sending ${file.name}`, ""];
  bar.value = 0;
  panel.hidden = cancel.hidden = false;
  own.open("POST", `/data/upload?${new URLSearchParams({ name: file.name })}`);
  own.send(file);
}
