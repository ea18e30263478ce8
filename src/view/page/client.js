// Requests to the server, and the cache of what they gave. src/view/preview.h has the answers.

/**
 * @typedef {{name: string, kind: string, unit: string, x: ?number, y: ?number, shank: number,
 *            used: boolean}} Channel
 * @typedef {{frames: number, rate: number, channels: Channel[]}} Signal
 * @typedef {{start: number, stop: number}} Range
 * @typedef {Range & {seconds: number}} Segment
 * @typedef {{name: string, help: string, default: ?string}} Parameter
 * @typedef {{name: string, help: string, example: string, parameters: Parameter[]}} Stage
 * @typedef {{name: string, help: string, stages: string[]}} Preset
 * @typedef {{title: ?string, signal: Signal, segments: Segment[], chain: string[],
 *            hasFixed: boolean, command: ?string[], stages: Stage[], presets: Preset[]}} Recording
 * @typedef {{signal: Signal, bad: {channel: number, label: string}[], warnings: string[]}} Result
 * @typedef {{frame: number, channel: number, label: string}} Mark
 */

const SAMPLES_PER_REQUEST = 1 << 24;
const VALUES_PER_REQUEST = 1 << 22; // the server's limit
const CACHED_VALUES = 1 << 21; // for each picture, besides those in view
const CACHED_PICTURES = 24;

/**
 * @param {string} route
 * @param {Record<string, string | number>} query
 * @param {AbortSignal} [signal]
 */
export async function ask(route, query, signal) {
  const words = new URLSearchParams(Object.entries(query).map(([key, value]) => [key, `${value}`]));
  const response = await fetch(`${route}?${words}`, { signal }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("the viewer has stopped");
  });
  if (!response.ok) throw new Error((await response.text()) || response.statusText);
  return response;
}

/** @param {Response} response */
export async function readValues(response) {
  return new Float32Array(await response.arrayBuffer());
}

/**
 * How many frames make one request that is still answered promptly.
 * @param {Signal} input
 */
export function framesPerRequest(input) {
  return Math.ceil(SAMPLES_PER_REQUEST / Math.max(input.channels.length, 16));
}

/** One signal at one zoom. Column k has each channel's minimum and maximum in the kth bin. */
export class Picture {
  /**
   * @param {string} what
   * @param {string} chain
   * @param {number} bin input frames in each column
   * @param {Signal} input
   * @param {Signal} signal
   */
  constructor(what, chain, bin, input, signal) {
    this.what = what;
    this.chain = chain;
    this.bin = bin;
    this.input = input;
    this.signal = signal;
    /** @type {Map<number, Float32Array>} */
    this.columns = new Map();
  }

  /**
   * The columns that a range of frames touches.
   * @param {Range} range
   */
  cover(range) {
    return { start: Math.floor(range.start / this.bin), stop: Math.ceil(range.stop / this.bin) };
  }

  /**
   * The share of a range that has been loaded.
   * @param {Range} range
   */
  share(range) {
    const { start, stop } = this.cover(range);
    let count = 0;
    for (let column = start; column < stop; column++) count += Number(this.columns.has(column));
    return count / (stop - start);
  }

  /**
   * The run of missing columns that is nearest to the middle of a range.
   * @param {Range} range
   */
  findMissing(range) {
    const view = this.cover(range);
    const middle = (view.start + view.stop - 1) / 2;
    const isMissing = (/** @type {number} */ column) =>
      column >= view.start && column < view.stop && !this.columns.has(column);
    let start = Infinity;
    for (let column = view.start; column < view.stop; column++)
      if (isMissing(column) && Math.abs(column - middle) < Math.abs(start - middle)) start = column;
    if (start === Infinity) return null;

    const most = Math.min(
      framesPerRequest(this.input) / this.bin,
      VALUES_PER_REQUEST / 2 / this.signal.channels.length,
    );
    let stop = start + 1;
    while (stop - start + 1 <= most && (isMissing(start - 1) || isMissing(stop))) {
      if (isMissing(start - 1) && (!isMissing(stop) || middle - start < stop - middle)) start--;
      else stop++;
    }
    return { start, stop };
  }

  /**
   * Loads some more of a range.
   * @param {Range} range @param {AbortSignal} signal
   */
  async loadMore(range, signal) {
    const missing = this.findMissing(range);
    if (!missing) return;
    const { what, chain, bin } = this;
    const start = missing.start * bin;
    const stop = Math.min(missing.stop * bin, this.input.frames);
    const query = { what, chain, bin, start, stop };
    const values = await readValues(await ask("picture", query, signal));
    const size = 2 * this.signal.channels.length;
    for (let i = 0; i * size < values.length; i++)
      this.columns.set(missing.start + i, values.slice(i * size, (i + 1) * size));

    const view = this.cover(range);
    const margin = CACHED_VALUES / size / 2;
    for (const column of this.columns.keys())
      if (column < view.start - margin || column >= view.stop + margin) this.columns.delete(column);
  }
}

/**
 * In order of use.
 * @type {Map<string, Picture>}
 */
const pictures = new Map();

/**
 * The cached picture with the same settings, or else this one.
 * @param {Picture} wanted
 */
export function cached(wanted) {
  const key = JSON.stringify([wanted.what, wanted.chain, wanted.bin]);
  const picture = pictures.get(key) || wanted;
  pictures.delete(key);
  pictures.set(key, picture);
  if (pictures.size > CACHED_PICTURES) pictures.delete(pictures.keys().next().value);
  return picture;
}
