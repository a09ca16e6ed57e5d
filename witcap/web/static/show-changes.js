// Opening the wiki's own "Show changes" in a new tab. The form has no token, so it can't save.
import { post } from "./api.js";
import { el } from "./dom.js";

export async function showChanges({ url: article, revision }, choices) {
  // The tab opens during the click, as browsers block one that opens later.
  const target = crypto.randomUUID();
  const tab = open("", target);
  if (!tab) throw new Error("The browser blocked the new tab. Allow pop-ups for this page.");
  try {
    const edit = await post("page/edit", { article, revision, choices });
    const inputs = Object.entries(edit.fields).map(([name, value]) => el("input", { type: "hidden", name, value }));
    const form = el("form", { method: "post", action: edit.url, enctype: "multipart/form-data", acceptCharset: "UTF-8", target }, inputs);
    document.body.appendChild(form).submit();
    form.remove();
    tab.opener = null;
    return edit;
  } catch (error) {
    tab.close();
    throw error;
  }
}
