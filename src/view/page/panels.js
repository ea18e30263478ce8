// The small plots beside the signal: the probe's map, the spectrum and the timeline.

import * as axes from "./axes.js";
import { isPlaced, toSeconds } from "./signal.js";

const SITES_PER_COLUMN = 32; // of channels without positions

/**
 * @typedef {import("./signal.js").Row} Row
 * @typedef {{what: string, signal: import("./client.js").Signal, rows: Row[],
 *            power: Float32Array}} Spectrum
 */

/**
 * Each row's RMS about its mean, by name.
 * @param {Spectrum} spectrum
 */
function integrate({ signal, rows, power }) {
  const count = signal.channels.length;
  const step = signal.rate / 2 / (power.length / count - 1);
  const levels = new Map();
  for (const { channel, index } of rows.filter((row) => row.index >= 0)) {
    let sum = 0;
    for (let i = index; i < power.length; i += count) sum += power[i];
    levels.set(channel.name, Math.sqrt(sum * step));
  }
  return levels;
}

/**
 * Where each site is drawn.
 * @param {Row[]} rows @param {import("./axes.js").Box} box
 */
function placeSites(rows, box) {
  const placed = isPlaced(rows);
  const across = Math.ceil(rows.length / SITES_PER_COLUMN);
  const xs = rows.map(({ channel }, i) => (placed ? Number(channel.x) : i % across));
  const ys = rows.map(({ channel }, i) => (placed ? Number(channel.y) : -Math.floor(i / across)));
  const columns = [...new Set(xs)].sort((a, b) => a - b);
  const [bottom, top] = [Math.min(...ys), Math.max(...ys)];
  // A shank is far too narrow to draw to scale, so its columns are spaced evenly.
  const pitch = Math.min(box.width / columns.length, 34);
  const height = axes.clamp(box.height / (rows.length / columns.length), 2, 14);
  const toY = (/** @type {number} */ y) =>
    box.y + height / 2 + (top > bottom ? (top - y) / (top - bottom) : 0.5) * (box.height - height);
  const sites = rows.map((row, i) => ({
    ...row,
    x: box.x + box.width / 2 + (columns.indexOf(xs[i]) - (columns.length - 1) / 2) * pitch,
    y: toY(ys[i]),
  }));
  const ticks = placed && top > bottom ? axes.findTicks(bottom, top, 6) : [];
  return { sites, width: Math.max(pitch - 3, 2), height, ticks, toY };
}

/**
 * Returns the sites with their places on the canvas.
 * @param {HTMLCanvasElement} canvas
 * @param {Row[]} rows all of the input's group
 * @param {Spectrum | undefined} spectrum
 * @param {Map<number, string>} bad labels, by the input's channel
 */
export function drawProbe(canvas, rows, spectrum, bad) {
  const context = axes.prepare(canvas);
  const box = { x: 48, y: 26, width: canvas.clientWidth - 110, height: canvas.clientHeight - 54 };
  axes.write(context, "Probe", box.x, 13, { bold: true });
  axes.write(context, "Click a site to mark it as bad", box.x + 48, 13, { colour: axes.GREY });
  const levels = spectrum ? integrate(spectrum) : new Map();
  const top = axes.roundUp(1.2 * axes.quantile([...levels.values()], 0.95) || 1);
  const { sites, width, height, ticks, toY } = placeSites(rows, box);
  for (const { value, text } of ticks) axes.tickLeft(context, box, toY(value), text);
  if (ticks.length) axes.nameVerticalAxis(context, "Position (µm)", box, 42);
  for (const { channel, x, y } of sites) {
    const level = levels.get(channel.name);
    context.fillStyle = level >= 0 ? axes.toCss(axes.pick(axes.MAGNITUDE, level / top)) : "#ccc";
    context.fillRect(x - width / 2, y - height / 2, width, height > 6 ? height - 1 : height);
    if (rows.length <= SITES_PER_COLUMN && !isPlaced(rows))
      axes.write(context, channel.name, x - width / 2 - 6, y, { align: "right", most: 90 });
  }
  let free = -Infinity;
  for (const { index, x, y } of sites.filter((site) => bad.has(site.index))) {
    context.strokeStyle = axes.RED;
    context.lineWidth = 2;
    context.strokeRect(x - width / 2, y - height / 2 - 1, width, height + 2);
    if (y < free) continue;
    axes.write(context, bad.get(index) || "", box.x + box.width + 6, y, { colour: axes.RED });
    free = y + 11;
  }
  if (spectrum && spectrum.rows.length) {
    const unit = axes.formatUnit(spectrum.rows[0].channel.unit);
    const [right, y] = [canvas.clientWidth - 8, canvas.clientHeight - 13];
    const [low, high] = [`RMS, ${spectrum.what}  0`, `${axes.formatNumber(top)} ${unit}`];
    axes.drawScale(context, axes.MAGNITUDE, right, y, low, high);
  }
  return sites;
}

/**
 * The median over the rows, in dB against log frequency.
 * @param {Spectrum} spectrum
 */
function summarise({ signal, rows, power }) {
  const count = signal.channels.length;
  const last = power.length / count - 1;
  const present = rows.filter((row) => row.index >= 0);
  const points = [];
  for (let bin = 1; bin < last; bin++) {
    const median = axes.quantile(present.map((row) => power[bin * count + row.index]), 0.5);
    if (median > 0)
      points.push({ x: Math.log10((bin * signal.rate) / 2 / last), y: 10 * Math.log10(median) });
  }
  return points;
}

/** @param {HTMLCanvasElement} canvas @param {Spectrum[]} spectra */
export function drawSpectra(canvas, spectra) {
  const context = axes.prepare(canvas);
  const box = { x: 48, y: 26, width: canvas.clientWidth - 58, height: canvas.clientHeight - 64 };
  axes.write(context, "Spectrum", box.x, 13, { bold: true });
  axes.outline(context, box);
  const curves = spectra.map(summarise);
  const [xs, ys] = [curves.flat().map(({ x }) => x), curves.flat().map(({ y }) => y)];
  const [left, right, top] = [Math.min(...xs), Math.max(...xs), Math.max(...ys) + 4];
  if (!(right > left)) return;
  const bottom = Math.max(Math.min(...ys) - 4, top - 70);
  const toX = (/** @type {number} */ x) => box.x + ((x - left) / (right - left)) * box.width;
  const toY = (/** @type {number} */ y) => box.y + ((top - y) / (top - bottom)) * box.height;
  for (let decade = Math.ceil(left); decade <= right; decade++)
    axes.tickBelow(context, box, toX(decade), axes.formatNumber(10 ** decade));
  for (const { value, text } of axes.findTicks(bottom, top))
    axes.tickLeft(context, box, toY(value), text.replace("-", "−"));
  const [middle, below] = [box.x + box.width / 2, box.y + box.height + 29];
  axes.write(context, "Frequency (Hz)", middle, below, { align: "center" });
  const units = new Set(spectra.flatMap(({ rows }) => rows.map(({ channel }) => channel.unit)));
  const unit = (units.size === 1 && axes.formatUnit([...units][0])) || "unit";
  axes.nameVerticalAxis(context, `Median (dB re 1 ${unit}²/Hz)`, box, 42);
  curves.forEach((points, i) => {
    const colour = spectra[i].what === "raw" ? axes.GREY : axes.BLUE;
    axes.write(context, spectra[i].what, box.x + box.width - 74 + 30 * i, 13, { colour });
    context.save();
    context.beginPath();
    context.rect(box.x, box.y, box.width, box.height);
    context.clip();
    context.strokeStyle = colour;
    context.lineWidth = 1.3;
    context.beginPath();
    for (const { x, y } of points) context.lineTo(toX(x), toY(y));
    context.stroke();
    context.restore();
  });
}

/**
 * Returns the box of the whole recording.
 * @param {HTMLCanvasElement} canvas @param {import("./client.js").Recording} recording
 * @param {import("./client.js").Range} range
 */
export function drawTimeline(canvas, recording, range) {
  const context = axes.prepare(canvas);
  const box = { x: 60, y: 8, width: canvas.clientWidth - 74, height: 12 };
  const { frames } = recording.signal;
  const toX = (/** @type {number} */ frame) => box.x + (frame / frames) * box.width;
  context.fillStyle = axes.FAINT;
  context.fillRect(box.x, box.y, box.width, box.height);
  context.fillStyle = axes.AMBER;
  for (const { start } of recording.segments.slice(1))
    context.fillRect(toX(start), box.y, 1, box.height);
  context.fillStyle = axes.BLUE;
  const width = Math.max(3, toX(range.stop) - toX(range.start));
  context.fillRect(toX(range.start), box.y - 2, width, box.height + 4);
  const end = axes.formatDuration(toSeconds(recording, frames));
  axes.write(context, "0 s", box.x, 31, { colour: axes.GREY });
  axes.write(context, end, box.x + box.width, 31, { align: "right", colour: axes.GREY });
  return box;
}
