// The line of stages as text: its words, their help, marked channels and the shell's command.

const WORD = /(?:\\'|'[^']*'|"[^"]*"|\S)+/g;
const MARKING = /^bad_channels:(interpolate|remove),channels=((?:"[^"]*"|[^="])+)$/;
// Marked channels are replaced after these, which treat each channel alone.
const PER_CHANNEL = /^(lowpass|highpass|bandpass|bandstop|notch|fir|firwin|firband|shift)\b/;
const HIGHEST_LF_RATE = 5000; // as the writer of SpikeGLX files has it

/**
 * Single quotes hold spaces, and are removed. Double quotes stay. \' is an apostrophe.
 * @param {string} line
 */
export function split(line) {
  return (line.match(WORD) || []).map((word) =>
    word.replace(/\\(')|"[^"]*"|'([^']*)'/g, (all, escaped, inner) =>
      inner === undefined ? escaped || all : inner,
    ),
  );
}

/** @param {string} word */
function quote(word) {
  return `'${word.replace(/'/g, "'\\''")}'`;
}

/**
 * The line that `split` turns into these stages.
 * @param {string[]} stages
 */
export function join(stages) {
  const isPlain = (/** @type {string} */ stage) => !/[\s'"]/.test(stage.replace(/"[^"]*"/g, ""));
  return stages.map((stage) => (isPlain(stage) ? stage : quote(stage))).join(" ");
}

/**
 * A line for a POSIX shell, in which no word has a special meaning.
 * @param {string[]} words
 */
function quoteForShell(words) {
  return words.map((word) => (/^[\w./-][\w.,:=/+-]*$/.test(word) ? word : quote(word))).join(" ");
}

/**
 * The shell's line for a command and its stages. That of `plait run` first makes its output's
 * folder, and names an output at a low rate LF, since other programs take the band from the name.
 * @param {string[]} command @param {string[]} stages @param {number} rate that of the output
 */
export function formatCommand(command, stages, rate) {
  const words = [...command, ...stages];
  if (command.length < 4 || command[1] !== "run") return quoteForShell(words);
  if (Math.round(rate) <= HIGHEST_LF_RATE) words[3] = words[3].replace(/\.ap\.bin$/, ".lf.bin");
  const folder = words[3].replace(/\/?[^/]*$/, "");
  const steps = folder ? [["mkdir", "-p", folder], words] : [words];
  return steps.map(quoteForShell).join(" && ");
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
