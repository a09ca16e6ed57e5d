// The form's fields, kept over a reload.
import { $ } from "./dom.js";
import { note, noted } from "./kept.js";

const fields = [...$("form").querySelectorAll("input:not([type=file]), textarea")];
const property = (field) => (field.type === "checkbox" ? "checked" : "value");

export function keepFields() {
  note("fields", Object.fromEntries(fields.map((field) => [field.id, field[property(field)]])));
}

const earlier = noted("fields") ?? {};
for (const field of fields) field[property(field)] = earlier[field.id] ?? field[property(field)];
$("form").addEventListener("input", keepFields);
