// How an answer's Markdown is read. The server sends the text as it was written, so code and Copy are exact.
// Chainlit's own plugins would drop a word after a colon, strike "~5 to 6~" and fetch images.
const CURSOR = "\u200b"; // Chainlit puts one after text that is still being written.

// Each of these would hide some of the text: HTML, and "[1]: Policy".
const READ_AS_TEXT = ["htmlFlow", "htmlText", "definition"];

// Markdown wants a space outside stars with punctuation inside. Chinese has none: **注意：**请.
// chat_app/views/markdown.py has the same rule.
const CJK = /[\u2e80-\u9fff\uff00-\uffef“”]/;
const [NEVER_FIRST, NEVER_LAST] = [/[\s，。、；：！？）】》」”]/, /[\s（【《「“]/];
const STAR = "*".charCodeAt(0);
const character = (code) => (code > 0 ? String.fromCharCode(code) : " ");
const emphasisOf = ({ parser }) => parser.constructs.text[STAR].find(({ name }) => name === "attention");

const boldBesideChinese = {
  tokenize(effects, ok, nok) {
    const before = character(this.previous);
    const decide = (code) => {
      const [stars, after] = [this.events.at(-1)[1], character(code)];
      if (["**", "***"].includes(this.sliceSerialize(stars)) && CJK.test(before + after)) {
        [stars._open, stars._close] = [!NEVER_FIRST.test(after), !NEVER_LAST.test(before)];
      }
      return ok(code);
    };
    return emphasisOf(this).tokenize.call(this, effects, decide, nok);
  },
  resolveAll: (events, context) => emphasisOf(context).resolveAll(events, context),
};

/** `message.links` has `citations`, as [start, end, url], and `figures`, as {url, title} by their text. */
export function markdownPlugins({ cursor, gfm }, message = {}) {
  function exactText() {
    (this.data().micromarkExtensions ??= []).push({ disable: { null: READ_AS_TEXT }, text: { [STAR]: boldBesideChinese } });
    return (tree, file) => {
      const { citations = [], figures = {} } = message.links ?? {};
      keepText(tree, String(file), message.streaming);
      if (citations.length) linkCitations(tree, String(file), inSource(citations, message.output));
      if (Object.keys(figures).length) linkFigures(tree, figures);
    };
  }
  return [[gfm, { singleTilde: false }], exactText, ...(message.streaming ? [cursor] : [])];
}

const text = (value) => ({ type: "text", value });

function keepText(parent, source, isStreaming) {
  parent.children = parent.children.flatMap((node) => {
    const [start, end] = [node.position?.start.offset, node.position?.end.offset];
    if (node.children) keepText(node, source, isStreaming);
    switch (node.type) {
      case "text":
        return isStreaming ? { ...node, value: node.value.replace(new RegExp(`${CURSOR}(?!$)`, "g"), "") } : node;
      case "footnoteDefinition": // It would vanish if nothing referred to it.
        return { type: "paragraph", children: [text(source.slice(start, end))] };
      case "footnoteReference": // With its place, as it may be a citation.
        return { ...text(source.slice(start, end)), position: node.position };
      case "image":
        return text(source.slice(start, end));
      case "link":
        return node.children.length ? node : text(source.slice(start, end));
      case "emphasis":
      case "strong": {
        // 2*3*4 is not 234.
        const stars = text(node.type === "strong" ? "**" : "*");
        const isProduct = [source[start - 1], source[end]].every((beside) => /[0-9A-Za-z()]/.test(beside ?? ""));
        return isProduct && source[start] === "*" && source[start - 1] !== "(" ? [stars, ...node.children, stars] : node;
      }
      case "list":
        if (node.ordered) keepNumbers(node, source);
        return node;
      case "table":
        // Cells past the heading's last would be dropped.
        for (const row of node.children) while (node.align.length < row.children.length) node.align.push(null);
        return node;
      default:
        return node;
    }
  });
}

/** Markdown counts on from the first number. That suits "1. 1. 1.", but not "2019. 2024.". */
function keepNumbers(list, source) {
  const numbers = list.children.map(({ position }) => parseInt(source.slice(position.start.offset, position.end.offset)));
  if (numbers.every((number) => number === 1)) return;
  list.children.forEach((item, place) => (item.data = { hProperties: { value: numbers[place] } }));
}

const link = (value, target) => ({ type: "link", ...target, children: [text(value)] });

/** Replaces each run of text outside a link by what `split` makes of it. */
function splitText(parent, split) {
  parent.children = parent.children.flatMap((node) => {
    if (node.children && node.type !== "link") splitText(node, split);
    return node.type === "text" ? split(node) : node;
  });
}

/** The server counts code points of the output. The parser counts UTF-16 units, after Chainlit has trimmed it. */
function inSource(citations, output) {
  const places = [output.trimStart().length - output.length];
  for (const character of output) places.push(places.at(-1) + character.length);
  return citations.map(([start, end, url]) => [places[start], places[end], url]);
}

function linkCitations(tree, source, citations) {
  splitText(tree, ({ value, position }) => {
    const pieces = [];
    let [read, shown] = [position?.start.offset, 0];
    for (const [start, end, url] of position ? citations : []) {
      if (start < read || end > position.end.offset) continue;
      // A node's value lacks the source's escapes and indents, so a citation is found by its occurrence number.
      const cited = source.slice(start, end);
      const alike = source.slice(read, start).split(cited).length;
      const parts = value.slice(shown).split(cited, alike + 1);
      if (parts.length <= alike) continue;
      const before = parts.slice(0, alike).join(cited);
      pieces.push(text(before), link(cited, { url }));
      [read, shown] = [end, shown + before.length + cited.length];
    }
    return [...pieces, text(value.slice(shown))];
  });
}

/** Each is linked where it stands by itself: 136, but not in 1136, 136.5 or A136. */
function linkFigures(tree, figures) {
  const longestFirst = Object.keys(figures).sort((one, other) => other.length - one.length);
  const any = longestFirst.map((figure) => figure.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
  const wanted = new RegExp(String.raw`(?<![0-9A-Za-z[])(?<!\d[.,:])(${any})(?![0-9A-Za-z\]]|[.,:]\d)`);
  splitText(tree, ({ value }) => value.split(wanted).map((piece, at) => (at % 2 ? link(piece, figures[piece]) : text(piece))));
}
