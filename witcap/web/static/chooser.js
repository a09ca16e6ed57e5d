// Going through a collection by keyboard: a picture, its record, its suggestions, and the choice.
import { post } from "./api.js";
import { badge } from "./claims.js";
import { button, el, link, notes, picture, text } from "./dom.js";
import { start } from "./jobs.js";
import { fail, failWith } from "./status.js";

const TOOL = "collection";
const AHEAD = 10; // rows whose suggestions are written before they are wanted
const KINDS = { quickstatements: "QuickStatements batch", sheet: "Sheet", xmp: "XMP sidecars", txt: "Text sidecars" };
const KEYS = "1–5 choose · E edit · Enter or → next · ← back · Delete clear · D downloads";

export class Chooser {
  constructor(panel, { collection, name, choices, place, kinds, notes: said }, close) {
    Object.assign(this, { collection, choices, suggested: new Map(), unsaved: new Set() });
    [this.shown, this.offers, this.record, this.outcome] = Array.from({ length: 4 }, () => el("div", {}));
    this.tally = Object.assign(text("meta"), { ariaLive: "polite" });
    this.length = el("span", {});
    this.field = el("textarea", { rows: 2, dir: "auto", maxLength: 2000, oninput: () => this.choose(this.field.value) });
    this.downloads = el("div", { className: "actions" }, kinds.map((kind) => button(KINDS[kind], () => start(TOOL, () => this.download(kind)))));
    this.node = el("div", { className: "chooser", tabIndex: 0, role: "group", ariaLabel: name, onkeydown: (event) => this.press(event) },
      el("div", { className: "overview" }, this.tally, button("Back", () => this.go(this.place - 1)), button("Next", () => this.go(this.place + 1)), button("Close", close)),
      el("article", { className: "card" }, this.shown,
        el("div", {}, this.offers, el("label", {}, "Chosen caption", this.length, this.field), text("hint", KEYS)),
        this.record),
      el("div", { className: "card" }, el("h2", {}, `Download ${name}`), this.downloads, this.outcome),
      notes(said));
    panel.replaceChildren(this.node);
    this.go(place);
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const next = () => this.go(this.place + 1);
    const clear = () => this.fill("");
    const digit = /^Digit(\d)$/.exec(event.code)?.[1] ?? event.key; // AZERTY's digits need Shift
    const offered = this.suggested.get(this.place)?.captions?.[digit - 1];
    const actions = event.target === this.field ? { Enter: next, Escape: () => this.node.focus() } : {
      Enter: event.target === this.node && next,
      ArrowRight: next,
      ArrowLeft: () => this.go(this.place - 1),
      Delete: clear,
      Backspace: clear,
      e: () => this.field.focus(),
      d: () => this.downloads.firstChild.focus(),
      ...(offered && { [event.key]: () => this.fill(offered.text) }),
    };
    const action = actions[event.key.length > 1 ? event.key : event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action();
  }

  // After the last row come the downloads.
  async go(place) {
    if (place >= this.choices.length) return this.downloads.firstChild.focus();
    this.place = place = Math.max(place, 0);
    Object.assign(this, { row: null }).field.value = this.choices[place];
    this.shown.replaceChildren(picture(null));
    this.shown.firstChild.textContent = "";
    this.record.replaceChildren();
    this.node.focus({ preventScroll: true });
    if (this.node.getBoundingClientRect().top < 0) this.node.scrollIntoView();
    this.showChoice();
    this.workAhead();
    this.load();
  }

  // One request at a time, so that a held key asks only for the row where it stops.
  async load() {
    if (this.isLoading) return;
    const { place } = Object.assign(this, { isLoading: true });
    const row = await this.ask("row", place).catch(() => ({ record: [] }));
    this.isLoading = false;
    if (place !== this.place) return this.load();
    this.row = row;
    this.shown.replaceChildren(picture(row.preview, "The picture to caption"));
    this.record.replaceChildren(el("dl", {}, row.record.map(([header, cell]) => [el("dt", {}, header), el("dd", { dir: "auto" }, link(cell, cell))])));
    this.showChoice();
  }

  async workAhead() {
    if (this.isWorking) return;
    this.isWorking = true;
    const wanted = () => Array.from({ length: AHEAD }, (_, step) => this.place + step).find((row) => row < this.choices.length && !this.suggested.has(row));
    for (let row; this.node.parentNode && (row = wanted()) !== undefined; ) {
      this.suggested.set(row, await this.ask("suggest", row).catch((error) => ({ error: error.message })));
      if (row === this.place) this.showChoice();
    }
    this.isWorking = false;
  }

  showChoice() {
    const { captions = [], notes: said = [], error } = this.suggested.get(this.place) ?? {};
    const chosen = this.choices[this.place];
    const again = () => (this.suggested.delete(this.place), this.go(this.place));
    this.offers.replaceChildren(el("div", {},
      !this.suggested.has(this.place) && text("hint", "Writing suggestions…"),
      error && text("error", error, " ", button("Try again", again)),
      el("ol", { className: "suggestions" }, captions.map(({ text: caption, kind, verdict, evidence }) =>
        el("li", { ariaCurrent: caption === chosen, title: evidence, onclick: () => this.fill(caption) },
          el("div", {}, text("caption", caption), text("meta", badge(verdict), kind, ...evidence.split("\n").filter((line) => line.startsWith("unverified")).map((line) => line.replace("unverified", " · check"))))))),
      said.map((remark) => text("hint", remark))));
    const { language, limit } = this.row ?? {};
    const count = [...chosen.trim()].length;
    this.length.replaceChildren(language ? ` (${language}) ` : "", limit ? badge(count > limit ? "conflict" : "", `${count} of ${limit}`) : "");
    this.tally.textContent = `${this.place + 1} of ${this.choices.length} · ${this.choices.filter((one) => one.trim()).length} chosen`;
  }

  fill(caption) {
    this.choose((this.field.value = caption));
  }

  choose(caption) {
    this.choices[this.place] = caption;
    this.unsaved.add(this.place);
    this.showChoice();
    this.save().catch((error) => failWith(new Error(`Your choice isn't saved yet. ${error.message}`), TOOL));
  }

  // In order. What fails is sent again with the next choice, or before a download.
  save() {
    const send = async () => {
      for (const row of this.unsaved) {
        for (let caption; caption !== this.choices[row]; ) await this.ask("choose", row, { caption: (caption = this.choices[row]) });
        this.unsaved.delete(row);
        fail("", TOOL);
      }
      this.node.dataset.saved = true;
    };
    this.node.dataset.saved = false;
    return (this.saving = (this.saving ?? Promise.resolve()).then(send, send));
  }

  async download(kind) {
    await this.save();
    const made = await post("collection/download", { collection: this.collection, kind });
    const href = URL.createObjectURL(new Blob([Uint8Array.from(atob(made.data_base64), (letter) => letter.charCodeAt(0))]));
    el("a", { href, download: made.name }).click();
    this.outcome.replaceChildren(...notes(made.notes));
  }

  ask(route, row, more) {
    return post(`collection/${route}`, { collection: this.collection, row, ...more });
  }
}
