// The browser's half of live_picture.py. It looks up a slider's position, and draws.

const SLIDERS = ["phi_mean", "phi_sd", "c", "d"];
const FAINT = 0.2;
const live = (window.adaptiveBayesLive ??= { kept: {} });

const slider = (name) => document.querySelector(`.st-key-control_${name} input[type="range"]`);
const position = (input) => Math.round((input.value - input.min) / input.step);
const percent = (share) => `${100 * share}%`;

const PICTURE = `
<figure role="img" style="margin:0;font-size:13px;font-family:var(--st-font);color:inherit">
  <svg viewBox="0 0 1 1" preserveAspectRatio="none" style="display:block;width:100%;height:28px">
    <polygon fill="#8A8F98" fill-opacity=".35"/>
  </svg>
  <div style="position:relative;height:14px;border-top:1px solid #8A8F98">
    <i class="range" style="position:absolute;top:6px;height:3px"></i>
    <i class="mean" style="position:absolute;top:3px;margin-left:-5px;width:9px;height:9px;border-radius:50%"></i>
  </div>
  <figcaption style="display:flex;justify-content:space-between;gap:6px;opacity:.8">
    <span>0</span><span class="words" style="text-align:center"></span><span>1</span>
  </figcaption>
</figure>`;

function drawPhi(outline, phi) {
  const picture = live.picture;
  if (!picture?.isConnected) return;
  const points = outline.map((height, at) => `${at / (outline.length - 1)},${1 - height}`);
  picture.querySelector("polygon").setAttribute("points", `0,1 ${points.join(" ")} 1,1`);
  const [mean, low, high] = phi ?? [];
  const style = { display: phi ? "block" : "none", background: live.prior.colour };
  Object.assign(picture.querySelector(".range").style, style, { left: percent(low), width: percent(high - low) });
  Object.assign(picture.querySelector(".mean").style, style, { left: percent(mean) });
  const words = phi ? `φ's prior, and its posterior: ${mean.toFixed(2)}` : "φ's prior";
  picture.querySelector(".words").textContent = picture.ariaLabel = words;
}

// Plotly takes several frames to redraw, so the moving intervals lie over its chart.
function overlay(chart, own) {
  if (live.overlay?.isConnected) return live.overlay;
  const svg = "http://www.w3.org/2000/svg";
  live.overlay = chart.querySelector(".main-svg").appendChild(document.createElementNS(svg, "g"));
  live.overlay.setAttribute("class", "live-intervals");
  live.overlay.setAttribute("stroke", chart.data[own].marker.color);
  live.overlay.innerHTML = '<path stroke-width="2.5"/><path stroke-width="9" stroke-linecap="round"/>';
  // The other methods are not followed, so they fade until the checked numbers arrive.
  live.faded = [...chart.querySelectorAll(".scatterlayer .trace")];
  chart.data.forEach(({ legendgroup }, at) => {
    if (live.faded[at] && live.fit.moving.includes(legendgroup)) {
      live.faded[at].style.opacity = legendgroup === live.fit.trace ? 0 : FAINT;
    }
  });
  chart.once("plotly_react", clearOverlay);
  return live.overlay;
}

function clearOverlay() {
  live.overlay?.remove();
  for (const trace of live.faded ?? []) trace.style.opacity = 1;
}

function drawEffects(frame) {
  const chart = document.querySelector(".st-key-coefficients .js-plotly-plot");
  const own = chart?.data?.findIndex((trace) => trace.name === live.fit.trace);
  if (!(own >= 0)) return;
  const area = chart.querySelector(".nsewdrag");
  const [left, top, width, height] = ["x", "y", "width", "height"].map((side) => +area.getAttribute(side));
  const share = (value, [from, to]) => Math.min(Math.max((value - from) / (to - from), 0), 1);
  const { xaxis, yaxis } = chart.layout;
  const x = (value) => left + width * share(xaxis.type === "log" ? Math.log10(value) : value, xaxis.range);
  const rows = chart._fullData[own].y;
  const y = (at) => top + height * (1 - share(rows[at], yaxis.range));
  const [lines, dots] = overlay(chart, own).children;
  lines.setAttribute("d", frame.map(([, low, high], at) => `M${x(low)},${y(at)}H${x(high)}`).join(""));
  dots.setAttribute("d", frame.map(([mean], at) => `M${x(mean)},${y(at)}h0`).join(""));
}

function follow() {
  live.waiting = false;
  const input = slider(live.held);
  if (!input || position(input) === live.shown) return;
  const at = (live.shown = position(input));
  const frames = live.fit && live.kept[live.held];
  const isCurrent = frames && frames.key === live.fit.sliders[live.held]?.key;
  const outline = live.prior?.outlines[live.held]?.[at] ?? live.prior?.outline;
  if (outline) drawPhi(outline, isCurrent ? frames.phi[at] : null);
  if (at === live.fit?.sliders[live.held]?.at) clearOverlay();
  else if (isCurrent && frames.effects[at]) drawEffects(frames.effects[at]);
}

function listen() {
  const take = (event) => {
    live.held = SLIDERS.find((name) => event.target.closest?.(`.st-key-control_${name}`));
    live.shown = live.held && slider(live.held) && position(slider(live.held));
  };
  const soon = () => {
    if (!live.held || live.waiting) return;
    live.waiting = true;
    requestAnimationFrame(follow);
  };
  for (const type of ["pointerdown", "keydown"]) document.addEventListener(type, take, true);
  new MutationObserver(soon).observe(document.body, { subtree: true, attributeFilter: ["aria-valuetext"] });
}

export default function ({ data, parentElement }) {
  if (!live.listens) listen();
  live.listens = true;
  if (data.outline) {
    live.prior = data;
    if (!parentElement.querySelector("figure")) parentElement.append(document.createRange().createContextualFragment(PICTURE));
    live.picture = parentElement.querySelector("figure");
  } else {
    live.fit = data;
    for (const [name, frames] of Object.entries(data.sliders)) if (frames.effects) live.kept[name] = frames;
  }
  if (live.prior) drawPhi(live.prior.outline, live.fit?.phi);
  return () => {
    if (live.fit === data) live.fit = null;
  };
}
