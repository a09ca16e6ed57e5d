// Making nodes. Text only ever becomes a text node, never markup.

export const $ = (id) => document.getElementById(id);

export function el(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat(2).filter(Boolean));
  return node;
}

export const text = (className, ...children) => el("p", { className, dir: "auto" }, ...children);
export const notes = (messages) => messages.map((message) => text("note", message));
export const percent = (share) => `${Math.round(100 * share)}%`;

export function button(label, onclick, subject) {
  return el("button", { type: "button", onclick, ariaLabel: subject ? `${label}: ${subject}` : null }, label);
}

export function link(url, label) {
  const isWeb = /^https?:\/\//i.test(url);
  return isWeb ? el("a", { href: url, target: "_blank", rel: "noreferrer" }, label || url) : label;
}

export function picture(source, name) {
  return el("div", { className: "picture" }, source ? el("img", { src: source, alt: name }) : "No image");
}

export function required(id, message) {
  if ($(id).value.trim()) return $(id).value;
  $(id).focus();
  throw new Error(message);
}
