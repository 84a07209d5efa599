// Chainlit draws a step's name as one text. Ours holds a heading, a sentence and figures, which wrap apart.

/** `jsx` is React's. The server puts a line break after the heading, and an em space before the figures. */
export function stepName(name, jsx) {
  const [heading, ...caption] = name.split("\n");
  const pieces = caption.join(" ").split("\u2003").map((piece) => jsx("span", { children: `${piece} ` }));
  return [
    jsx("span", { className: "chat-step-heading", children: `${heading} ` }),
    jsx("span", { className: "chat-step-caption", children: pieces }),
  ];
}
