const byId = id => document.getElementById(id);
const form = document.forms[0];

function shown(value) {
  if (!IS_RISK) return String(Number(value.toPrecision(4)));
  if (value < 0.001) return "under 0.1%";
  return value > 0.999 ? "over 99.9%" : (100 * value).toFixed(1) + "%";
}

// A field's value, or undefined if it cannot be used, and any complaint about it.
function read(input, text) {
  if (text === "") return {};
  if (input.values.length) return {value: input.values[text]};
  if (/^[1-9]\d{0,2},\d{3}$/.test(text)) return {complaint: "Write it without a comma."};
  const isNumber = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,2})?$/i.test(text);
  if (!isNumber) return {complaint: "Enter a number."};
  const value = Number(text.replace(",", ".")), range = `${input.low} to ${input.high}`;
  if (value < 0 && input.low > 0) return {complaint: `It cannot be negative. Usually ${range}.`};
  if (value >= input.low && value <= input.high) return {value};
  return {value, complaint: `Outside the usual ${range}. Check the unit.`};
}

function quantile(sorted, share) {
  const place = share * (sorted.length - 1), at = Math.floor(place);
  return sorted[at] + (place - at) * (sorted[at + 1] - sorted[at]);
}

function showResults(x) {
  const terms = termsOf(x);
  const score = defined(row => row.reduce((sum, b, at) => sum + b * terms[at], 0));
  const each = COEFFICIENTS.map(row => predictionOf(score(row))).sort((a, b) => a - b);
  byId("risk").value = shown(each.reduce((sum, one) => sum + one) / each.length);
  byId("interval").textContent =
    "90% interval " + ENDS.map(share => shown(quantile(each, share))).join(" to ");
  if (OLD) byId("old").value = shown(predictionOf(score(OLD)));
  byId("results").hidden = false;
}

function update() {
  const x = new Map(), lacking = [], unusual = [];
  INPUTS.forEach((input, at) => {
    const field = byId("input" + at), hint = byId("hint" + at);
    const {value, complaint} = read(input, field.value.trim());
    field.setAttribute("aria-invalid", Boolean(complaint));
    if (hint) hint.textContent = complaint ?? `Usually ${input.low} to ${input.high}`;
    if (value === undefined) lacking.push(input.name);
    else if (complaint) unusual.push(input.name);
    x.set(input.name, value);
  });
  const message = byId("message");
  byId("results").hidden = true;
  message.className = lacking.length ? "" : "caution";
  if (lacking.length) {
    const more = lacking.length > 1 ? ` and ${lacking.length - 1} more` : "";
    message.textContent = `Enter ${lacking[0]}${more}.`;
    return;
  }
  try {
    showResults(x);
    message.textContent = unusual.length
      ? `The model saw few or no patients with such a value of ${unusual.join(", ")}, so this may be far off.`
      : "";
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    message.textContent = "The model cannot use these values. Check any that are zero or unusual.";
  }
}

form.addEventListener("input", update);
form.addEventListener("submit", event => event.preventDefault());
form.addEventListener("reset", () => setTimeout(update));
byId("example").addEventListener("click", () => {
  INPUTS.forEach((input, at) => { byId("input" + at).value = input.example; });
  update();
});
update();
