// Each tool: `run` gets a result, `view` shows one, and `restore` brings back the last.
import { post } from "./api.js";
import { articleTool } from "./articles.js";
import { collectionTool } from "./collections.js";
import { showContext, typedContext } from "./context.js";
import { $, el, required } from "./dom.js";
import { chosenImage, imageId } from "./image.js";
import { keep, recall } from "./kept.js";
import * as views from "./views.js";

// A result is kept with its `owner`, and comes back only for that.
function simple(name, view, ask, texts, owner = () => null) {
  const show = (panel, result) => panel.replaceChildren(el("div", {}, view(result)));
  return {
    ...texts,
    async run(panel, signal) {
      const result = await ask(signal);
      const own = owner();
      await keep(name, { result, owner: own });
      if (own !== owner()) return;
      show(panel, result);
      const { top } = panel.getBoundingClientRect();
      if (top < 0 || top > innerHeight / 2) panel.scrollIntoView();
    },
    async restore(panel) {
      const kept = await recall(name);
      if (kept?.result && kept.owner === owner()) show(panel, kept.result);
    },
  };
}

function forImage(name, route, view, more, texts) {
  return simple(name, view, async (signal) => {
    const { fields, gone } = await chosenImage();
    const typed = typedContext();
    const result = await post(route, { ...fields, ...typed, ...more() }, AbortSignal.any([signal, gone]));
    showContext(result.context, typed);
    return result;
  }, { ...texts, isForImage: true }, imageId);
}

export const TOOLS = {
  caption: forImage("caption", "caption", views.captionView, () => ({}), {
    button: "Suggest captions",
    hint: "Add an image and its article's text to get five suggestions. A link to an image opened from an article (…#/media/File:…) brings its own context and description.",
  }),
  "alt-text": forImage("alt-text", "alt", views.altView, () => ({ caption: $("beside").value }), {
    button: "Suggest alt text",
    hint: "Add an image to get short descriptions of what is visible, for readers who can't see it. The first use downloads a model of 1 GB.",
  }),
  check: forImage("check", "check", views.checkView, () => ({ caption: required("written", "Write the caption to check."), alt: $("alt").value }), {
    button: "Check the caption",
    hint: "Add an image and its caption to see what the file's description, the picture and the article say of each claim.",
  }),
  rank: forImage("rank", "rank", views.rankView, () => ({ captions: required("candidates", "Write at least one caption.").split("\n") }), {
    button: "Rank captions",
    hint: "Add an image and some captions to see which fits it best.",
  }),
  collection: collectionTool,
  article: articleTool,
  search: simple("search", views.searchView, (signal) => post("search", { text: required("query", "Say what to look for.") }, signal), {
    button: "Find images",
    hint: "Describe an image to find it among those of an index built with --images.",
  }),
};
