// What every canvas shares: sizes, text, ticks and colours.

/**
 * @typedef {CanvasRenderingContext2D} Context
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 */

export const INK = "#1f2933";
export const GREY = "#7b8794";
export const FAINT = "#e4e7eb";
export const BLUE = "#2166ac";
export const RED = "#b2182b";
export const AMBER = "#e08a00";

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}

/**
 * The value below which a share of them lie.
 * @param {number[]} values @param {number} share
 */
export function quantile(values, share) {
  const sorted = Float64Array.from(values.filter(Number.isFinite)).sort();
  return sorted[Math.floor(share * (sorted.length - 1))];
}

/**
 * The least round number that is not below `value`.
 * @param {number} value
 */
export function roundUp(value, steps = [1, 1.5, 2, 3, 5, 7, 10]) {
  const power = 10 ** Math.floor(Math.log10(value));
  const step = steps.find((each) => each * power >= value * (1 - 1e-9)) || 10;
  return Number((step * power).toPrecision(2));
}

/**
 * About `count` round values in a range.
 * @param {number} low @param {number} high
 */
export function findTicks(low, high, count = 5) {
  const step = roundUp((high - low) / count, [1, 2, 5, 10]);
  const digits = clamp(-Math.floor(Math.log10(step)), 0, 20);
  const ticks = [];
  for (let i = Math.ceil(low / step); i * step <= high; i++)
    ticks.push({ value: i * step, text: (i * step).toFixed(digits) });
  return ticks;
}

/** @param {number} value */
export function formatNumber(value, digits = 3) {
  return `${Number(value.toPrecision(digits))}`.replace("-", "−");
}

/** @param {string} unit */
export function formatUnit(unit) {
  return unit.replace(/^uV/, "µV");
}

/** @param {number} seconds */
export function formatDuration(seconds) {
  if (seconds < 1) return `${formatNumber(seconds * 1000)} ms`;
  return seconds < 300 ? `${formatNumber(seconds)} s` : `${formatNumber(seconds / 60)} min`;
}

/**
 * Clears a canvas, and makes its units CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function prepare(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const context = /** @type {Context} */ (canvas.getContext("2d"));
  context.fillStyle = "#fff";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.scale(devicePixelRatio, devicePixelRatio);
  context.textBaseline = "middle";
  return context;
}

/**
 * @param {Context} context @param {string} text @param {number} x @param {number} y
 * @param {{align?: CanvasTextAlign, colour?: string, bold?: boolean, most?: number}} [style]
 */
export function write(context, text, x, y, style = {}) {
  context.font = `${style.bold ? "600 13px" : "11px"} system-ui, sans-serif`;
  context.textAlign = style.align || "left";
  context.fillStyle = style.colour || INK;
  context.fillText(text, x, y, style.most);
}

/**
 * Writes upwards.
 * @param {Context} context @param {string} text @param {Box} box
 */
export function nameVerticalAxis(context, text, box, distance = 48) {
  context.save();
  context.translate(box.x - distance, box.y + box.height / 2);
  context.rotate(-Math.PI / 2);
  write(context, text, 0, 0, { align: "center" });
  context.restore();
}

/** @param {Context} context @param {Box} box @param {number} x @param {string} text */
export function tickBelow(context, box, x, text) {
  write(context, text, x, box.y + box.height + 13, { align: "center" });
  context.fillRect(Math.round(x), box.y + box.height, 1, 4);
}

/** @param {Context} context @param {Box} box @param {number} y @param {string} text */
export function tickLeft(context, box, y, text) {
  write(context, text, box.x - 7, y, { align: "right", most: 50 });
  context.fillRect(box.x - 4, Math.round(y), 4, 1);
}

/**
 * Draws just outside the box.
 * @param {Context} context @param {Box} box
 */
export function outline(context, box) {
  context.strokeStyle = GREY;
  context.lineWidth = 1;
  context.strokeRect(box.x - 0.5, box.y - 0.5, box.width + 1, box.height + 1);
}

/**
 * 255 colours through evenly spaced stops, as an ImageData's pixels.
 * @param {number[]} stops
 */
function makePalette(stops) {
  const bytes = new Uint8ClampedArray(4 * 255).fill(255);
  for (let i = 0; i < 255; i++) {
    const place = (i / 254) * (stops.length - 1);
    const below = Math.min(Math.floor(place), stops.length - 2);
    [16, 8, 0].forEach((shift, part) => {
      const [from, to] = [(stops[below] >> shift) & 255, (stops[below + 1] >> shift) & 255];
      bytes[4 * i + part] = from + (to - from) * (place - below);
    });
  }
  return new Uint32Array(bytes.buffer);
}

export const SIGNED = makePalette([0x053061, 0x4393c3, 0xffffff, 0xd6604d, 0x67001f]);
export const MAGNITUDE = makePalette([0x440154, 0x3b528b, 0x21918c, 0x5ec962, 0xfde725]);

/**
 * The pixel for a share from 0 to 1.
 * @param {Uint32Array} palette @param {number} share
 */
export function pick(palette, share) {
  return palette[Math.round(clamp(share, 0, 1) * 254)];
}

/** @param {number} pixel */
export function toCss(pixel) {
  return `rgb(${pixel & 255},${(pixel >> 8) & 255},${(pixel >> 16) & 255})`;
}

/**
 * A colour scale of 90 pixels, whose upper label ends at `right`.
 * @param {Context} context @param {Uint32Array} palette @param {number} right @param {number} y
 * @param {string} low @param {string} high
 */
export function drawScale(context, palette, right, y, low, high) {
  write(context, high, right, y, { align: "right" });
  const x = Math.round(right - context.measureText(high).width) - 95;
  write(context, low, x - 5, y, { align: "right" });
  for (let i = 0; i < 90; i++) {
    context.fillStyle = toCss(pick(palette, i / 89));
    context.fillRect(x + i, y - 5, 1, 10);
  }
}
