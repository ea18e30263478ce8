// The line of stages as text: its words, their help, marked channels and the shell's command.

const WORD = /(?:'[^']*'|"[^"]*"|\S)+/g;
const MARKING = /^bad_channels:(interpolate|remove),channels=((?:"[^"]*"|[^="])+)$/;
// Marked channels are replaced after these, which treat each channel alone.
const PER_CHANNEL = /^(lowpass|highpass|bandpass|bandstop|notch|fir|firwin|firband|shift)\b/;

/**
 * Single quotes hold spaces, and are removed. Double quotes stay.
 * @param {string} line
 */
export function split(line) {
  return (line.match(WORD) || []).map((word) =>
    word.replace(/"[^"]*"|'([^']*)'/g, (all, inner) => (inner === undefined ? all : inner)),
  );
}

/** @param {string[]} stages */
export function join(stages) {
  return stages.map((stage) => (split(stage).length > 1 ? `'${stage}'` : stage)).join(" ");
}

/**
 * A line for a POSIX shell, in which no word has a special meaning.
 * @param {string[]} words
 */
export function quoteForShell(words) {
  const quote = (/** @type {string} */ word) => `'${word.replace(/'/g, "'\\''")}'`;
  return words.map((word) => (/^[\w./-][\w.,:=/+-]*$/.test(word) ? word : quote(word))).join(" ");
}

/**
 * Help for the stage at the cursor, or the stages whose names start with what has been typed.
 * @param {import("./client.js").Stage[]} stages
 * @param {string} line
 * @param {number} cursor
 */
export function explain(stages, line, cursor) {
  const start = line.slice(0, cursor).search(/\S*$/);
  const name = line.slice(start).split(/[\s:,]/)[0];
  const stage = stages.find((each) => each.name === name);
  if (!stage) {
    const names = stages.map((each) => each.name).filter((each) => each.startsWith(name));
    return names.join(" · ");
  }
  const parameters = stage.parameters.map(
    (each) => `${each.name}: ${each.help}${each.default ? ` (${each.default})` : ""}`,
  );
  return `${stage.help}. Example: ${stage.example}\n${parameters.join(" · ")}`;
}

/**
 * The items of a stage's list of marked channels.
 * @param {string} stage
 */
function listMarked(stage) {
  return (MARKING.exec(stage) || ["", "", ""])[2].match(/"[^"]*"|[^,]+/g) || [];
}

/**
 * Adds a channel to the chain's list of bad ones, or takes it off that list.
 * @param {string[]} stages
 * @param {import("./client.js").Channel} channel
 */
export function toggleBad(stages, channel) {
  const name = /^[A-Za-z]\w*$/.test(channel.name) ? channel.name : `"${channel.name}"`;
  const found = stages.findIndex((stage) => MARKING.test(stage));
  const place = found >= 0 ? found : [...stages, ""].findIndex((each) => !PER_CHANNEL.test(each));
  const before = found >= 0 ? listMarked(stages[found]) : [];
  const after = before.includes(name) ? before.filter((each) => each !== name) : [...before, name];
  const usual = channel.y === null ? "bad_channels:remove" : "bad_channels:interpolate";
  const head = found >= 0 ? stages[found].split(",")[0] : usual;
  return [
    ...stages.slice(0, place),
    ...(after.length ? [`${head},channels=${after.join(",")}`] : []),
    ...stages.slice(place + Number(found >= 0)),
  ];
}
