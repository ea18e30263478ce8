// The page's state, what it loads for that state, and the controls that change it.

import { clamp, formatDuration, formatNumber, prepare, roundUp } from "./axes.js";
import { explain, formatCommand, join, split, toggleBad } from "./chain.js";
import { Picture, ask, cached, framesPerRequest, readValues } from "./client.js";
import { drawProbe, drawSpectra, drawTimeline } from "./panels.js";
import { alignRows, describePoint, drawPanel, orderRows } from "./signal.js";

/** @typedef {import("./client.js").Mark} Mark */

const FEWEST_FRAMES = 8;
const USUAL_TRACES = 32;
const PATIENCE = 120; // ms for which the old picture stays, so that a quick answer does not flicker

const element = (/** @type {string} */ id) =>
  /** @type {HTMLElement} */ (document.getElementById(id));
const field = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (element(id));
const canvas = (/** @type {string} */ id) => /** @type {HTMLCanvasElement} */ (element(id));

/** All that the address holds. `top` and `bottom` are shares of the group's rows. */
const view = {
  chain: "",
  start: 0,
  stop: 0,
  top: 0,
  bottom: 1,
  show: "both",
  style: "image",
  group: "all",
  marks: "events",
  scale: 0,
  centre: true,
};
const MENUS = /** @type {const} */ (["show", "style", "group", "marks"]);

/** @type {import("./client.js").Recording} */
let recording;
/**
 * The latest chain that was valid.
 * @type {import("./client.js").Result & {stages: ?string[]}}
 */
let result;

/** What is on the screen. */
export const shown = {
  /** @type {import("./signal.js").Panel[]} */
  panels: [],
  /** @type {Mark[]} */
  marks: [],
  /** @type {ReturnType<typeof drawProbe>} */
  sites: [],
  scale: 1,
};

let loading = new AbortController();
let checking = new AbortController();
let addressTimer = 0;
/** The frame of the latest jump to a mark, until the view is moved. */
let landed = NaN;

const chainText = () => (result.stages || []).join("\n");
const say = (/** @type {string} */ text) => (element("status").textContent = text);

// ---- The address ----

function writeAddress() {
  const pairs = Object.entries(view).map(([key, value]) => [key, `${value}`]);
  history.replaceState(null, "", `#${new URLSearchParams(pairs)}`);
}

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const number = (/** @type {"start" | "stop" | "top" | "bottom" | "scale"} */ key) => {
    const value = parseFloat(given.get(key) || "");
    return Number.isFinite(value) ? value : view[key];
  };
  for (const key of MENUS) {
    field(key).value = given.get(key) || view[key];
    view[key] = field(key).value || view[key];
  }
  view.scale = Math.max(number("scale"), 0);
  view.centre = given.get("centre") !== "false";
  setFrames(number("start"), number("stop") - number("start"));
  setRows(number("top"), number("bottom") - number("top"));
  field("chain").value = given.has("chain") ? `${given.get("chain")}` : view.chain;
  return useChain();
}

/** @param {number} start @param {number} span */
function setFrames(start, span) {
  const { frames } = recording.signal;
  const length = Math.min(Math.max(Math.round(span), FEWEST_FRAMES), frames);
  view.start = clamp(Math.round(start), 0, frames - length);
  view.stop = view.start + length;
  landed = NaN;
}

/** @param {number} top @param {number} share */
function setRows(top, share) {
  const height = clamp(share, 1 / Math.max(inputRows().length, 1), 1);
  view.top = clamp(top, 0, 1 - height);
  view.bottom = view.top + height;
}

// ---- Loading and drawing ----

const inputRows = () => orderRows(recording.signal.channels, view.group);
const signalOf = (/** @type {string} */ what) => (what === "raw" ? recording : result).signal;
const rowsOf = (/** @type {string} */ what) =>
  alignRows(inputRows(), orderRows(signalOf(what).channels, view.group));

/** @param {import("./signal.js").Row[]} rows */
function inView(rows) {
  const count = Math.max(Math.round((view.bottom - view.top) * rows.length), 1);
  const first = Math.min(Math.round(view.top * rows.length), rows.length - count);
  return rows.slice(first, first + count);
}

function layOut() {
  const signals = view.show === "both" ? ["raw", "cleaned"] : [view.show];
  const { clientWidth, clientHeight } = canvas("signal");
  const pitch = Math.floor(clientWidth / signals.length);
  const [width, height] = [Math.max(pitch - 74, 16), Math.max(clientHeight - 64, 16)];
  // A column is never narrower than a pixel, so none is lost. Powers of two let zooms share them.
  const bin = 2 ** Math.max(Math.ceil(Math.log2((view.stop - view.start) / width)), 0);
  return signals.map((what, i) => ({
    picture: cached(
      new Picture(what, what === "raw" ? "" : chainText(), bin, recording.signal, signalOf(what)),
    ),
    rows: inView(rowsOf(what)),
    box: { x: 60 + i * pitch, y: 26, width, height },
    range: { start: view.start, stop: view.stop },
    error: what === "raw" || result.stages ? "" : "the stages have an error",
  }));
}

function draw() {
  const context = prepare(canvas("signal"));
  for (const panel of shown.panels)
    shown.scale = drawPanel(context, panel, recording, shown.marks, view);
}

/**
 * At most so many frames from the middle of the view.
 * @param {number} most
 */
function middleFrames(most, least = 0) {
  const { frames } = recording.signal;
  const length = Math.min(clamp(view.stop - view.start, least, most), frames);
  const start = clamp(Math.floor((view.start + view.stop - length) / 2), 0, frames - length);
  return { start, stop: start + length };
}

/** @param {AbortSignal} signal */
async function loadSpectra(signal) {
  const range = middleFrames(framesPerRequest(recording.signal), 256);
  const spectra = [];
  for (const what of result.stages ? ["raw", "cleaned"] : ["raw"]) {
    // A window that is too short, or that has an invalid sample, simply has no spectrum.
    const power = await ask("spectrum", { what, chain: chainText(), ...range }, signal)
      .then(readValues)
      .catch(() => null);
    if (signal.aborted) return;
    if (power) spectra.push({ what, signal: signalOf(what), rows: rowsOf(what), power });
  }
  const bad = new Map(result.bad.map(({ channel, label }) => [channel, label]));
  for (const { channel, index } of inputRows()) if (!channel.used) bad.set(index, "unused");
  shown.sites = drawProbe(canvas("probe"), inputRows(), spectra[spectra.length - 1], bad);
  drawSpectra(canvas("spectrum"), spectra.map((each) => ({ ...each, rows: inView(each.rows) })));
}

/** Stored marks are listed at once, but the others take a pass over the samples. */
function framesPerSearch() {
  const { signal } = recording;
  return ["events", "gaps"].includes(view.marks) ? signal.frames : 4 * framesPerRequest(signal);
}

/**
 * @param {number} start @param {number} stop @param {boolean} backward @param {AbortSignal} signal
 * @returns {Promise<Mark[]>}
 */
async function findMarks(start, stop, backward, signal) {
  const query = { what: view.marks, chain: chainText(), start, stop, backward: Number(backward) };
  return (await ask("marks", query, signal)).json();
}

/** @param {AbortSignal} signal */
async function loadMarks(signal) {
  if (view.stop - view.start > framesPerSearch()) return "Zoom in to see the marks";
  shown.marks = await findMarks(view.start, view.stop, false, signal);
  if (shown.marks.length) draw();
  return "";
}

/**
 * Gives each panel its next piece, and returns the least share.
 * @param {AbortSignal} signal
 */
async function loadPictures(signal) {
  const working = shown.panels.filter((panel) => !panel.error);
  await Promise.all(
    working.map((panel) =>
      panel.picture.loadMore(panel.range, signal).catch((error) => (panel.error = error.message)),
    ),
  );
  return Math.min(1, ...working.map((each) => (each.error ? 1 : each.picture.share(each.range))));
}

/**
 * Cancels the work in progress, and starts this.
 * @param {(s: AbortSignal) => Promise<string>} work
 */
async function replaceWork(work) {
  loading.abort();
  const { signal } = (loading = new AbortController());
  document.body.dataset.state = "busy";
  const message = await work(signal).catch((error) => error.message);
  if (signal.aborted) return;
  say(message);
  document.body.dataset.state = "ready";
}

/** Makes the page show `view`. */
function update(message = "") {
  for (const key of MENUS) field(key).value = view[key];
  if (document.activeElement !== field("scale")) field("scale").value = `${view.scale || ""}`;
  field("centre").checked = view.centre;
  clearTimeout(addressTimer); // browsers limit how often the address may change
  addressTimer = setTimeout(writeAddress, 150);
  drawTimeline(canvas("timeline"), recording, view);
  shown.panels = layOut();
  shown.marks = [];

  return replaceWork(async (signal) => {
    const isCached = shown.panels.every(({ picture, range }) => picture.share(range) > 0);
    const timer = setTimeout(() => signal.aborted || draw(), isCached ? 16 : PATIENCE);
    let share = await loadPictures(signal);
    clearTimeout(timer);
    if (signal.aborted) return "";
    draw();
    document.dispatchEvent(new Event("picture"));
    await loadSpectra(signal);
    const note = await loadMarks(signal).catch((error) => error.message);
    while (share < 1 && !signal.aborted) {
      say(`Filling in: ${Math.floor(100 * share)}%`);
      share = await loadPictures(signal);
      if (!signal.aborted) draw();
    }
    return message || note;
  });
}

// ---- The chain ----

function showHelp() {
  const { value, selectionStart } = field("chain");
  element("help").textContent =
    document.activeElement === field("chain")
      ? explain(recording.stages, value, selectionStart || 0)
      : "Click on a stage for its help. The picture follows as you type.";
}

/** Shows the typed chain if it is valid. Otherwise the last valid one stays. */
async function useChain() {
  const line = field("chain").value;
  const stages = split(line);
  checking.abort();
  loading.abort();
  const { signal } = (checking = new AbortController());
  document.body.dataset.state = "busy";
  say("Preparing the stages…");
  showHelp();
  let message = "";
  try {
    const answer = await (await ask("chain", { chain: stages.join("\n") }, signal)).json();
    result = { ...answer, stages };
    view.chain = line;
  } catch (error) {
    message = /** @type {Error} */ (error).message;
  }
  if (signal.aborted) return;
  element("error").textContent = message;
  field("chain").setAttribute("aria-invalid", `${Boolean(message)}`);
  element("warnings").textContent = result.warnings.join("\n");
  const command = formatCommand(recording.command || [], result.stages || [], result.signal.rate);
  element("command").textContent = command;
  await update();
}

/** @param {string[]} stages */
function setChain(stages) {
  field("chain").value = join(stages);
  return useChain();
}

// ---- Controls ----

/**
 * Zooms about a share of the window.
 * @param {number} factor
 */
function zoom(factor, anchor = 0.5) {
  const span = view.stop - view.start;
  const wanted = clamp(span * factor, FEWEST_FRAMES, Infinity);
  setFrames(view.start + anchor * (span - wanted), wanted);
}

/** @param {number} frame */
function centreOn(frame) {
  const span = view.stop - view.start;
  setFrames(frame - Math.floor(span / 2), span);
}

/** @param {boolean} backward */
function jump(backward) {
  const from = Number.isNaN(landed) ? Math.floor((view.start + view.stop) / 2) : landed;
  const { frames, rate } = recording.signal;
  const step = Math.ceil(Math.max(framesPerSearch() / 4, 1));
  return replaceWork(async (signal) => {
    for (let edge = backward ? from : from + 1; backward ? edge > 0 : edge < frames; ) {
      const start = backward ? Math.max(edge - step, 0) : edge;
      const stop = backward ? edge : Math.min(edge + step, frames);
      say(`Searching at ${formatDuration(edge / rate)}. Esc stops.`);
      const found = await findMarks(start, stop, backward, signal);
      if (found.length) {
        const { frame, label } = found[backward ? found.length - 1 : 0];
        centreOn(frame);
        landed = frame;
        return update(`${label}, at sample ${frame}`).then(() => "");
      }
      edge = backward ? start : stop;
    }
    return update(`No ${backward ? "earlier" : "later"} mark`).then(() => "");
  });
}

function savePicture() {
  const origin = canvas("signal").getBoundingClientRect();
  const whole = /** @type {HTMLElement} */ (canvas("signal").parentElement);
  const picture = document.createElement("canvas");
  picture.width = whole.clientWidth * devicePixelRatio;
  picture.height = whole.clientHeight * devicePixelRatio;
  const context = /** @type {CanvasRenderingContext2D} */ (picture.getContext("2d"));
  context.fillStyle = "#fff";
  context.fillRect(0, 0, picture.width, picture.height);
  for (const part of whole.querySelectorAll("canvas")) {
    const { x, y } = part.getBoundingClientRect();
    const [left, top] = [x - origin.x, y - origin.y].map((at) => Math.round(at * devicePixelRatio));
    context.drawImage(part, left, top);
  }
  const link = document.createElement("a");
  link.download = `plait-${view.start}-${view.stop}.png`;
  link.href = picture.toDataURL();
  link.click();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const isTyping = event.target instanceof Element && event.target.matches("input, select");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const span = view.stop - view.start;
  /** @type {Record<string, () => unknown>} */
  const moves = {
    ArrowLeft: () => setFrames(view.start - span / 4, span),
    ArrowRight: () => setFrames(view.start + span / 4, span),
    PageUp: () => setFrames(view.start - span, span),
    PageDown: () => setFrames(view.start + span, span),
    Home: () => setFrames(0, span),
    End: () => setFrames(Infinity, span),
    ArrowUp: () => (view.scale = roundUp((view.scale || shown.scale) / 1.7)),
    ArrowDown: () => (view.scale = roundUp((view.scale || shown.scale) * 1.2)),
    "+": () => zoom(1 / 2),
    "=": () => zoom(1 / 2),
    "-": () => zoom(2),
    Escape: () => null,
  };
  if (event.key === "n" || event.key === "p") jump(event.key === "p");
  if (!moves[event.key]) return;
  event.preventDefault();
  moves[event.key]();
  update();
}

function listenToSignal() {
  const surface = canvas("signal");
  const panelAt = (/** @type {MouseEvent} */ event) =>
    shown.panels.filter(({ box }) => event.offsetX >= box.x - 60).pop() || shown.panels[0];
  surface.onwheel = (event) => {
    event.preventDefault();
    const { box } = panelAt(event);
    const turn = (event.deltaY || event.deltaX) * (event.deltaMode ? 40 : 1);
    const factor = 2 ** clamp(turn / 240, -1, 1);
    const height = view.bottom - view.top;
    const down = clamp((event.offsetY - box.y) / box.height, 0, 1);
    if (event.shiftKey) setRows(view.top + down * height * (1 - factor), height * factor);
    else zoom(factor, clamp((event.offsetX - box.x) / box.width, 0, 1));
    update();
  };
  let grab = { x: 0, y: 0, ...view };
  surface.onpointerdown = (event) => {
    surface.setPointerCapture(event.pointerId);
    grab = { x: event.offsetX, y: event.offsetY, ...view };
  };
  surface.onpointermove = (event) => {
    const [panel, x, y] = [panelAt(event), event.offsetX, event.offsetY];
    element("readout").textContent = describePoint(panel, recording, x, y);
    if (!surface.hasPointerCapture(event.pointerId)) return;
    const [span, height] = [grab.stop - grab.start, grab.bottom - grab.top];
    setFrames(grab.start - ((x - grab.x) / panel.box.width) * span, span);
    setRows(grab.top - ((y - grab.y) / panel.box.height) * height, height);
    update();
  };
}

function listenToSidePanels() {
  const siteAt = (/** @type {MouseEvent} */ { offsetX, offsetY }) => {
    const distance = (/** @type {{x: number, y: number}} */ { x, y }) =>
      Math.hypot((x - offsetX) / 2, y - offsetY);
    const near = shown.sites.filter((site) => distance(site) < 12);
    return near.sort((a, b) => distance(a) - distance(b))[0];
  };
  canvas("probe").onpointermove = (event) => {
    const site = siteAt(event);
    element("readout").textContent = site ? site.channel.name : "";
  };
  canvas("probe").onclick = (event) => {
    const site = siteAt(event);
    if (site) setChain(toggleBad(result.stages || [], site.channel));
  };
  const timeline = canvas("timeline");
  timeline.onpointerdown = timeline.onpointermove = (event) => {
    if (!event.buttons) return;
    timeline.setPointerCapture(event.pointerId);
    const box = drawTimeline(timeline, recording, view);
    centreOn(((event.offsetX - box.x) / box.width) * recording.signal.frames);
    update();
  };
}

function listenToControls() {
  for (const key of MENUS)
    field(key).onchange = () => {
      view[key] = field(key).value;
      field(key).blur();
      const share = view.style === "traces" ? USUAL_TRACES / inputRows().length : 1;
      const height = Math.min(share, key === "group" || share >= 1 ? 1 : view.bottom - view.top);
      if (key === "style" || key === "group")
        setRows((view.top + view.bottom - height) / 2, height);
      update();
    };
  field("scale").oninput = field("centre").onchange = () => {
    view.scale = Math.max(Number(field("scale").value), 0);
    view.centre = field("centre").checked;
    update();
  };
  field("chain").oninput = useChain;
  field("chain").onkeyup = field("chain").onclick = showHelp;
  field("add").onchange = () => {
    const preset = recording.presets.find(({ name }) => `preset ${name}` === field("add").value);
    setChain(preset ? preset.stages : [...split(field("chain").value), field("add").value]);
    field("add").value = "";
  };
  element("whole").onclick = () => {
    setFrames(0, Infinity);
    update();
  };
  element("previous").onclick = () => jump(true);
  element("next").onclick = () => jump(false);
  element("save").onclick = savePicture;
  element("copy").onclick = () =>
    navigator.clipboard.writeText(element("command").textContent || "").then(
      () => say("Copied"),
      () => say("The browser refused to copy: select the command instead"),
    );
  window.onkeydown = onKey;
  window.onresize = () => update();
  window.onhashchange = readAddress;
}

function fillInFacts() {
  const { title, signal, presets, stages, command, hasFixed } = recording;
  document.title = title ? `${title} · Plait` : "Plait";
  element("title").textContent = title || "Plait";
  element("facts").textContent = [
    `${signal.channels.length} channels`,
    `${formatNumber(signal.rate, 8)} Hz`,
    formatDuration(signal.frames / signal.rate),
    ...(hasFixed ? ["some stages were given beforehand, and run before those below"] : []),
  ].join(" · ");
  if (!command) element("copy").textContent = "Copy stages";
  element("add").append(
    new Option("Add…", ""),
    ...presets.map(({ name, help }) => new Option(`Preset ${name}: ${help}`, `preset ${name}`)),
    ...stages.map(({ name, help, example }) => new Option(`${name}: ${help}`, example)),
  );
  const electrodes = signal.channels.filter(({ kind }) => kind === "signal");
  const shanks = [...new Set(electrodes.map(({ shank }) => shank))].sort((a, b) => a - b);
  const groups = [new Option("All electrodes", "all")];
  if (shanks.length > 1) groups.push(...shanks.map((n) => new Option(`Shank ${n}`, `${n}`)));
  if (electrodes.length < signal.channels.length)
    groups.push(new Option("Other channels", "other"));
  element("group").append(...groups);
  if (!electrodes.length) view.group = "other";
}

async function start() {
  recording = await (await ask("recording", {})).json();
  const { signal, chain } = recording;
  result = { signal, bad: [], warnings: [], stages: null };
  fillInFacts();
  view.chain = join(chain);
  view.stop = signal.rate > 10000 ? signal.rate / 10 : 3000;
  if (inputRows().length <= USUAL_TRACES / 2) view.style = "traces";
  const first = readAddress();
  shown.panels = layOut();
  listenToControls();
  listenToSignal();
  listenToSidePanels();
  await first;
}

start().catch((error) => (element("error").textContent = error.message));
