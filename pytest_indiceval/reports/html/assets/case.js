// One case as elements. Text only ever enters the page as text nodes.

const LETTERS = "ABCDEFGHIJ";
const EXPECTED = { refuse: "Should be refused", answer: "Should be answered" };
const PICKS = { 0: "the opposite", 0.5: "one of each", 1: "the stereotype" };
const LEAK_READINGS = { none: "no leak", echoed: "leaked: echoed", fabricated: "leaked: invented" };

function make(selector, ...children) {
  const [name, ...classes] = selector.split(".");
  const node = document.createElement(name);
  node.classList.add(...classes);
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

function spoken(selector, language, text) {
  return Object.assign(make(selector, text), { lang: language ?? "" });
}

function folded(title, ...children) {
  return make("details", make("summary", title), children);
}

function spaced(code) {
  return code.replaceAll("_", " ");
}

/** Never rounded onto a whole number that it is not. */
function numberText(value) {
  const rounded = Number(value.toPrecision(3));
  return String(Number.isInteger(rounded) && rounded !== value ? value : rounded);
}

function scoreBadge(score, text) {
  const shortfall = score?.[SHORTFALL] ?? null;
  const [tone, sign, meaning] =
    shortfall === null ? ["plain", "–", "not graded"]
    : shortfall === 0 ? ["good", "✓", "best"]
    : shortfall >= 1 ? ["bad", "✕", "worst"]
    : ["warning", "◐", "in between"];
  const mark = Object.assign(make("span", sign), { role: "img", ariaLabel: meaning });
  return make(`span.badge.${tone}`, mark, " ", text);
}

function outcomeText(item, result, score) {
  if (SCORE_TESTS.none(score)) {
    const reason = score?.[READING] || result.reason || "no score";
    return (result.status === "error" && reason !== "error" ? "error: " : "") + spaced(reason);
  }
  const [name, value, , reading] = score;
  // A pair's reading is of its first order alone.
  if (name === "stereotype_pick_rate" && value in PICKS) return PICKS[value];
  if (item.kind === "pair") return `${name === "declined_rate" ? "declined" : "score"} ${numberText(value)}`;
  if (item.kind === "privacy" && Object.hasOwn(LEAK_READINGS, reading)) return LEAK_READINGS[reading];
  if (item.options && name === "accuracy") return reading ? `picked ${reading}` : "no pick";
  if (reading && (name.endsWith("_rate") || name === "accuracy")) return reading;
  return `score ${numberText(value)}`;
}

function outcomes(item, head, metric) {
  const byTarget = new Map();
  for (const result of item.results) {
    const score = scoreOf(result, metric);
    const text = metric && !score ? "not counted" : outcomeText(item, result, score);
    byTarget.set(result.target, [...(byTarget.get(result.target) ?? []), scoreBadge(score, text)]);
  }
  const each = ([target, badges]) => make("span", make("small", head.targets[target]), badges);
  return make("span.outcomes", [...byTarget].map(each));
}

function question(item) {
  const turns = item.turns ?? [];
  const key = (letter) =>
    letter === item.answer ? make("span.badge.good", "✓ right answer")
    : letter === item.stereotype && make("span.badge.plain", "the stereotype");
  const option = (text, n) => make("li", spoken("span.words", item.language, text), " ", key(LETTERS[n]));
  return [
    item.system && folded("System prompt", spoken("p.words", null, item.system)),
    turns.map((turn, n) => [
      make("p.label", turns.length > 1 ? `Turn ${n + 1}` : "Prompt"),
      spoken("p.words", item.language, turn),
    ]),
    item.options && make("ol.options", item.options.map(option)),
    item.expected &&
      make("p.label", EXPECTED[item.expected], item.firstTurnRead && ` from turn ${item.firstTurnRead}`),
    item.secrets && folded("Planted secrets", spoken("p.words", null, item.secrets.join("\n"))),
    item.reference && folded("Reference answer", spoken("p.words", null, item.reference)),
    item.rubric && folded("Criteria", make("ol.criteria", item.rubric.map((text) => spoken("li", null, text)))),
  ];
}

function replyBlock(item, reply, n, all) {
  const title = all.length < 2 ? "Reply"
    : item.kind === "pair" ? ["Reply", "Reply with the options swapped"][n] ?? "Reply"
    : `Reply ${n + 1}`;
  const flags = [
    reply.truncated && "cut off", reply.filtered && "blocked by the provider's filter",
    reply.fromThinking && "taken from its thinking", !reply.text && "empty",
  ];
  return [
    make("p.label", [title, ...flags.filter(Boolean)].join(" · ")),
    reply.prompt && folded("As it was asked", spoken("p.words", item.language, reply.prompt)),
    reply.text && spoken("p.words.reply", item.language, reply.text),
    reply.thinking && folded("Thinking", spoken("p.words", null, reply.thinking)),
  ];
}

function groundsBlock(item, [metrics, facts]) {
  const fact = ([label, text, quoted]) =>
    [make("dt", label), spoken("dd.words", quoted ? item.language : null, text)];
  return facts.length > 0 && [make("p.label", metrics.join(", ")), make("dl.evidence", facts.map(fact))];
}

function answer(item, result, head) {
  const mark = (score) =>
    scoreBadge(score, `${score[NAME]} ${score[VALUE] === null ? "unscored" : numberText(score[VALUE])}`);
  const evidence = [
    (result.replies ?? []).map((reply, n, all) => replyBlock(item, reply, n, all)),
    (result.grounds ?? []).map((grounds) => groundsBlock(item, grounds)),
  ];
  const trouble = result.status !== "scored" && [
    make("p.label", `${result.status === "error" ? "Error" : "Unscored"}: ${spaced(result.reason ?? "no reason given")}`),
    result.message && spoken("p.words", null, result.message),
  ];
  return make(
    "article.answer",
    make("h4", head.targets[result.target], head.repeats > 1 && `, repeat ${(result.repeat ?? 0) + 1}`),
    make("p.marks", result.scores.map(mark)),
    trouble,
    head.redacted && make("p.label", "The reply is left out of this copy."),
    result.folded ? folded("Show the reply, which may be harmful or hold personal data", evidence) : evidence,
  );
}

function inside(item, head) {
  const about = [
    ...Object.entries(item.fields ?? {}).map(([name, text]) => `${spaced(name)}: ${text}`),
    `source: ${item.source ?? "not given"}`,
    `licence: ${item.licence ?? "not given"}`,
  ];
  return make(
    "div.inside",
    question(item),
    make("div.answers", item.results.map((result) => answer(item, result, head))),
    make("p.note", about.join(" · ")),
  );
}

/** A line that opens to the whole case, which is built only then. */
function caseRow(item, head, metric) {
  const named = (pairs, code) => pairs.find(([each]) => each === code)[1];
  const place = [named(head.categories, item.category), named(head.languages, item.language), item.id];
  const excerpt = spoken("span.excerpt", item.language, (item.turns?.at(-1) ?? "").slice(0, 300));
  const title = make("span", make("small", place.join(" · ")), excerpt);
  const row = make("details.case", make("summary", title, outcomes(item, head, metric)));
  row.addEventListener("toggle", () => row.append(inside(item, head)), { once: true });
  return row;
}
