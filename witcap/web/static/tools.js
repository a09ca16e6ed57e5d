// Each tool: `run` gets a result, `view` shows one, and `restore` brings back the last.
import { post } from "./api.js";
import { articleTool } from "./articles.js";
import { showContext, typedContext } from "./context.js";
import { $, el, required } from "./dom.js";
import { chosenImage, showPreview } from "./image.js";
import { keep, recall } from "./kept.js";
import * as views from "./views.js";

function simple(name, view, ask, texts) {
  const show = (panel, result) => result && panel.replaceChildren(el("div", {}, view(result)));
  return {
    ...texts,
    async run(panel, signal) {
      const result = await ask(signal);
      await keep(name, result);
      show(panel, result);
      const { top } = panel.getBoundingClientRect();
      if (top < 0 || top > innerHeight / 2) panel.scrollIntoView();
    },
    restore: async (panel) => show(panel, await recall(name)),
    forget: () => keep(name, null),
  };
}

function forImage(name, route, view, more, texts) {
  return simple(name, view, async (signal) => {
    const typed = typedContext();
    const result = await post(route, { ...(await chosenImage()), ...typed, ...more() }, signal);
    showPreview(result.preview);
    showContext(result.context, typed);
    return result;
  }, { ...texts, isForImage: true });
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
  article: articleTool,
  search: simple("search", views.searchView, (signal) => post("search", { text: required("query", "Say what to look for.") }, signal), {
    button: "Find images",
    hint: "Describe an image to find it among those of an index built with --images.",
  }),
};
