/**
 * Reads a chosen file in the browser, since Gradio's upload route is closed. Cancelling keeps the earlier one.
 * @param {string} earlier
 * @returns {Promise<string>} its name and its bytes, as JSON
 */
// biome-ignore lint/correctness/noUnusedVariables: Gradio takes this file's text as one function, and calls it.
function chooseFile(earlier) {
  return new Promise((resolve) => {
    const input = document.createElement("input");
    input.type = "file";
    input.accept = ".csv,.tsv,.txt,.xlsx";
    input.oncancel = () => resolve(earlier);
    input.onchange = () => {
      const file = input.files?.[0];
      if (!file) return;
      const reader = new FileReader();
      reader.onload = () => {
        resolve(JSON.stringify({ name: file.name, base64: String(reader.result).split("base64,")[1] ?? "" }));
      };
      reader.readAsDataURL(file);
    };
    input.click();
  });
}
