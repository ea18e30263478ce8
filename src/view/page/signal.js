// Draws a signal as an image or as traces, with its axes and marks.

import * as axes from "./axes.js";

/**
 * @typedef {import("./client.js").Channel} Channel
 * @typedef {import("./client.js").Recording} Recording
 * @typedef {import("./client.js").Range} Range
 * @typedef {import("./client.js").Mark} Mark
 * @typedef {import("./axes.js").Context} Context
 * @typedef {{channel: Channel, index: number}} Row `index` is -1 if the stages removed it
 * @typedef {{picture: import("./client.js").Picture, rows: Row[], box: import("./axes.js").Box,
 *            range: Range, error: string}} Panel
 */

const TITLES = new Map([
  ["raw", "Raw"],
  ["cleaned", "Cleaned"],
  ["difference", "Raw − cleaned"],
]);
const WIDEST_SIGNED_BIN = 16; // beyond it, the sign of the greater extreme is mostly chance
const ABSENT = 0xffebe7e4;

/**
 * A group's channels from the top of the picture down: by shank, with each tip lowest.
 * @param {Channel[]} channels
 * @param {string} group "all", "other" or a shank's number
 * @returns {Row[]}
 */
export function orderRows(channels, group) {
  const belongs = (/** @type {Channel} */ { kind, shank }) =>
    kind === "signal" ? group === "all" || group === `${shank}` : group === "other";
  const rows = channels.map((channel, index) => ({ channel, index }));
  const chosen = rows.filter((row) => belongs(row.channel));
  if (!isPlaced(chosen)) return chosen;
  return chosen.sort(
    ({ channel: a }, { channel: b }) =>
      a.shank - b.shank || Number(b.y) - Number(a.y) || Number(b.x) - Number(a.x),
  );
}

/**
 * A result's rows beside the input's, if their names allow.
 * @type {(a: Row[], b: Row[]) => Row[]}
 */
export function alignRows(input, result) {
  const byName = new Map(result.map((row) => [row.channel.name, row]));
  const aligned = input.map(({ channel }) => byName.get(channel.name) || { channel, index: -1 });
  const found = aligned.filter((row) => row.index >= 0);
  return byName.size === result.length && found.length === result.length ? aligned : result;
}

/** @param {Row[]} rows */
export function isPlaced(rows) {
  return rows.every(({ channel }) => channel.x !== null && channel.y !== null);
}

/**
 * A frame's time, with gaps counted.
 * @param {Recording} recording @param {number} frame
 */
export function toSeconds({ segments, signal }, frame) {
  const segment = segments.find((each) => frame < each.stop) || segments[segments.length - 1];
  return segment.seconds + (frame - segment.start) / signal.rate;
}

/** @param {Panel} panel @param {number} frame */
function toX({ box, range }, frame) {
  return box.x + ((frame - range.start) / (range.stop - range.start)) * box.width;
}

/** @param {Panel} panel @param {number} row */
function toY({ box, rows }, row) {
  return box.y + ((row + 0.5) / rows.length) * box.height;
}

/**
 * The loaded columns in view, with their numbers.
 * @param {Panel} panel
 */
function listColumns({ picture, range }) {
  const { start, stop } = picture.cover(range);
  const columns = [];
  for (let number = start; number < stop; number++) {
    const values = picture.columns.get(number);
    if (values) columns.push({ number, values });
  }
  return columns;
}

/**
 * Each row's baseline, and a scale that holds nearly all values.
 * @param {Panel} panel @param {boolean} centre
 */
function measure(panel, centre) {
  const count = panel.picture.signal.channels.length;
  const columns = listColumns(panel);
  const step = Math.ceil((columns.length * panel.rows.length) / 8000);
  /** @type {number[]} */
  const sizes = [];
  const baselines = panel.rows.map(({ index }, row) => {
    let [sum, summed] = [0, 0];
    for (let i = 0; centre && index >= 0 && i < columns.length; i++) {
      const middle = (columns[i].values[index] + columns[i].values[count + index]) / 2;
      if (!Number.isFinite(middle)) continue;
      sum += middle;
      summed++;
    }
    const baseline = summed ? sum / summed : 0;
    for (let i = row % step; index >= 0 && i < columns.length; i += step) {
      const { values } = columns[i];
      sizes.push(Math.max(baseline - values[index], values[count + index] - baseline));
    }
    return baseline;
  });
  return { baselines, scale: axes.roundUp(2 * axes.quantile(sizes, 0.98) || 1) };
}

/**
 * Each pixel has the colour of the most extreme value among its frames and channels.
 * @param {Context} context @param {Panel} panel @param {number[]} baselines @param {number} scale
 */
function drawImage(context, panel, baselines, scale) {
  const { picture, rows, box } = panel;
  const count = picture.signal.channels.length;
  const isSigned = picture.bin <= WIDEST_SIGNED_BIN;
  const { start, stop } = picture.cover(panel.range);
  const height = Math.min(rows.length, Math.floor(box.height * devicePixelRatio));
  const image = new ImageData(stop - start, height);
  const pixels = new Uint32Array(image.data.buffer).fill(ABSENT);
  const extremes = new Float64Array(height);
  const isSparse = picture.signal.rate * picture.bin < picture.input.rate;
  for (const { number, values } of listColumns(panel)) {
    // At a lower rate than the input's, a sample is held over the columns that have none.
    if (!isSparse || number === start || values[0] <= values[count]) {
      extremes.fill(NaN);
      for (let row = 0; row < rows.length; row++) {
        const { index } = rows[row];
        if (index < 0 || !(values[index] <= values[count + index])) continue;
        const low = values[index] - baselines[row];
        const high = values[count + index] - baselines[row];
        const extreme = -low > high ? low : high;
        const y = Math.floor((row * height) / rows.length);
        if (!(Math.abs(extremes[y]) >= Math.abs(extreme))) extremes[y] = extreme;
      }
    }
    for (let y = 0; y < height; y++) {
      const share = extremes[y] / scale;
      if (Number.isNaN(share)) continue;
      pixels[y * image.width + number - start] = isSigned
        ? axes.pick(axes.SIGNED, (share + 1) / 2)
        : axes.pick(axes.MAGNITUDE, Math.abs(share));
    }
  }
  const bitmap = document.createElement("canvas");
  [bitmap.width, bitmap.height] = [image.width, image.height];
  /** @type {Context} */ (bitmap.getContext("2d")).putImageData(image, 0, 0);
  const [left, right] = [toX(panel, start * picture.bin), toX(panel, stop * picture.bin)];
  context.imageSmoothingEnabled = false;
  context.drawImage(bitmap, left, box.y, right - left, box.height);
}

/**
 * Each trace passes through every column's minimum and maximum. Rows are `scale` apart.
 * @param {Context} context @param {Panel} panel @param {number[]} baselines @param {number} scale
 */
function drawTraces(context, panel, baselines, scale) {
  const { picture, rows, box, range } = panel;
  const count = picture.signal.channels.length;
  const gain = box.height / rows.length / scale;
  const hasDots = box.width / (range.stop - range.start) > 6;
  const columns = listColumns(panel);
  context.lineWidth = 0.9;
  context.lineJoin = "bevel";
  context.strokeStyle = context.fillStyle = picture.what === "raw" ? axes.INK : axes.BLUE;
  rows.forEach(({ index }, row) => {
    if (index < 0) return;
    const zero = toY(panel, row) + baselines[row] * gain;
    let [previous, last] = [NaN, 0];
    context.beginPath();
    for (const { number, values } of columns) {
      const follows = number === previous + 1;
      const [low, high] = [zero - values[index] * gain, zero - values[count + index] * gain];
      if (!(low >= high)) {
        previous = follows ? number : NaN;
        continue;
      }
      const x = toX(panel, (number + 0.5) * picture.bin);
      const [near, far] = Math.abs(low - last) < Math.abs(high - last) ? [low, high] : [high, low];
      if (follows) context.lineTo(x, near);
      else context.moveTo(x, near);
      context.lineTo(x, far);
      if (hasDots) context.fillRect(x - 1.5, far - 1.5, 3, 3);
      [previous, last] = [number, far];
    }
    context.stroke();
  });
}

/** @param {Context} context @param {Panel} panel @param {Mark[]} marks */
function drawMarks(context, panel, marks) {
  const { box, rows, picture } = panel;
  const rowOf = new Map(rows.map(({ channel }, row) => [channel.name, row]));
  let free = -Infinity;
  context.strokeStyle = axes.AMBER;
  context.lineWidth = 1.5;
  for (const { frame, channel, label } of marks) {
    const x = toX(panel, frame + 0.5);
    const row = rowOf.get(label);
    context.beginPath();
    if (channel < 0) {
      context.moveTo(x, box.y);
      context.lineTo(x, box.y + box.height);
    } else if (row !== undefined && picture.what !== "raw") {
      context.arc(x, toY(panel, row), 6, 0, 2 * Math.PI);
    }
    context.stroke();
    if (channel >= 0 || x < free) continue;
    const width = Math.min(context.measureText(label).width, 200) + 8;
    context.fillStyle = "#fff";
    context.fillRect(x + 1, box.y, width, 16);
    axes.write(context, label, x + 5, box.y + 8, { most: 200 });
    free = x + width;
  }
}

/** @param {Context} context @param {Panel} panel @param {Recording} recording */
function drawTimeAxis(context, panel, { segments, signal }) {
  const { box, range } = panel;
  const span = (range.stop - range.start) / signal.rate;
  let free = -Infinity;
  for (const { start, stop, seconds } of segments) {
    if (stop <= range.start || start >= range.stop) continue;
    const first = seconds + (range.start - start) / signal.rate;
    for (const { value, text } of axes.findTicks(first, first + span, box.width / 70)) {
      const frame = start + (value - seconds) * signal.rate;
      const x = toX(panel, frame + 0.5);
      if (frame < start - 0.5 || frame >= stop || x < free || x > box.x + box.width) continue;
      axes.tickBelow(context, box, x, text);
      free = x + context.measureText(text).width + 8;
    }
  }
  const title = `Time (s) · ${axes.formatDuration(span)} shown`;
  axes.write(context, title, box.x + box.width / 2, box.y + box.height + 29, { align: "center" });
}

/** @param {Context} context @param {Panel} panel */
function drawChannelAxis(context, panel) {
  const { box, rows } = panel;
  const spacing = box.height / rows.length;
  const depths = rows.map(({ channel }) => Number(channel.y));
  const extent = Math.max(...depths) - Math.min(...depths);
  const byDepth = isPlaced(rows) && spacing < 12 && extent > 0;
  const shanks = new Set(rows.map(({ channel }) => channel.shank)).size;
  const round = axes.roundUp((extent * shanks * 50) / box.height, [1, 2, 5, 10]);
  let free = -Infinity;
  rows.forEach(({ channel }, row) => {
    const y = toY(panel, row);
    // The highest row at or below each round position gets a tick.
    const above = (rows[row - 1] || rows[row]).channel;
    const crosses = Math.ceil(Number(channel.y) / round) !== Math.ceil(Number(above.y) / round);
    if (y >= free && (!byDepth || crosses)) {
      axes.tickLeft(context, box, y, byDepth ? `${Math.round(Number(channel.y))}` : channel.name);
      free = y + (spacing < 12 ? 24 : 0);
    }
    if (shanks > 1 && (row === 0 || channel.shank !== above.shank)) {
      axes.write(context, `Shank ${channel.shank}`, box.x + 5, y + 10, { bold: true });
      context.fillRect(box.x, y - spacing / 2, box.width, 1);
    }
  });
  if (byDepth) axes.nameVerticalAxis(context, "Position along the shank (µm)", box);
}

/**
 * Returns the scale that was used.
 * @param {Context} context @param {Panel} panel @param {Recording} recording @param {Mark[]} marks
 * @param {{style: string, scale: number, centre: boolean}} view
 */
export function drawPanel(context, panel, recording, marks, view) {
  const { box, picture, rows } = panel;
  axes.write(context, TITLES.get(picture.what) || "", box.x, box.y - 13, { bold: true });
  axes.outline(context, box);
  if (panel.error || !rows.length) {
    const style = { colour: axes.RED, most: box.width - 20 };
    axes.write(context, panel.error || "no such channels", box.x + 10, box.y + 20, style);
    return 1;
  }
  const measured = measure(panel, view.centre);
  const scale = view.scale || measured.scale;
  context.save();
  context.beginPath();
  context.rect(box.x, box.y, box.width, box.height);
  context.clip();
  (view.style === "traces" ? drawTraces : drawImage)(context, panel, measured.baselines, scale);
  axes.write(context, "", 0, 0); // sets the font by which labels are measured
  drawMarks(context, panel, marks);
  context.restore();
  drawTimeAxis(context, panel, recording);
  drawChannelAxis(context, panel);

  const units = new Set(rows.filter((row) => row.index >= 0).map((row) => row.channel.unit));
  const unit = units.size === 1 ? axes.formatUnit([...units][0]) : "(each channel's unit)";
  const top = `${axes.formatNumber(scale)} ${unit}`;
  const [right, y] = [box.x + box.width, box.y - 13];
  if (view.style === "traces")
    axes.write(context, `${top} between traces`, right, y, { align: "right" });
  else if (picture.bin <= WIDEST_SIGNED_BIN)
    axes.drawScale(context, axes.SIGNED, right, y, axes.formatNumber(-scale), top);
  else axes.drawScale(context, axes.MAGNITUDE, right, y, "Peak magnitude  0", top);
  return scale;
}

/**
 * The values at a point, in words.
 * @param {Panel} panel @param {Recording} recording @param {number} x @param {number} y
 */
export function describePoint({ box, range, rows, picture }, recording, x, y) {
  const frame = Math.floor(range.start + ((x - box.x) / box.width) * (range.stop - range.start));
  const row = rows[Math.floor(((y - box.y) / box.height) * rows.length)];
  const values = picture.columns.get(Math.floor(frame / picture.bin));
  if (!row || row.index < 0 || !values || frame < range.start || frame >= range.stop) return "";
  const [low, high] = [values[row.index], values[values.length / 2 + row.index]];
  const place = `${row.channel.name} · ${toSeconds(recording, frame).toFixed(5)} s`;
  const ends = [...new Set([low, high])].map((each) => axes.formatNumber(each, 6)).join(" to ");
  const value = low <= high ? ` · ${ends} ${axes.formatUnit(row.channel.unit)}` : "";
  return `${place} · sample ${frame}${value}`;
}
