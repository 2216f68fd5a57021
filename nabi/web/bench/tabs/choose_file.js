// Reads a chosen file in the browser, since Gradio's upload route is closed. Cancelling keeps the earlier one.
(earlier) => new Promise((resolve) => {
  const input = document.createElement("input");
  input.type = "file";
  input.accept = ".csv,.tsv,.txt,.xlsx";
  input.oncancel = () => resolve(earlier);
  input.onchange = () => {
    const [file] = input.files;
    const reader = new FileReader();
    reader.onload = () => resolve(JSON.stringify({ name: file.name, base64: reader.result.split("base64,")[1] ?? "" }));
    reader.readAsDataURL(file);
  };
  input.click();
})
