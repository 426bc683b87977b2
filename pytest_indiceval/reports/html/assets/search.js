// Which cases match the filters, worst first. Nothing here touches the page.

const [NAME, VALUE, SHORTFALL, READING] = [0, 1, 2, 3];

const SCORE_TESTS = {
  short: (score) => score?.[SHORTFALL] > 0,
  worst: (score) => score?.[SHORTFALL] >= 1,
  between: (score) => score?.[SHORTFALL] > 0 && score[SHORTFALL] < 1,
  best: (score) => score?.[SHORTFALL] === 0,
  none: (score) => (score?.[VALUE] ?? null) === null,
};

/** A result's score on the chosen metric, or else on its first. */
function scoreOf(result, metric) {
  return metric ? result.scores.find((score) => score[NAME] === metric) : result.scores[0];
}

/** What fell short, then what has no score, then the rest. */
function rankOf(score) {
  if (SCORE_TESTS.none(score)) return 0.5;
  return score[SHORTFALL] ? 1 + score[SHORTFALL] : 0;
}

/** One spelling of a word however it was typed, with its vowel signs kept. */
function searchable(texts) {
  return texts.join("\n").normalize("NFC").toLowerCase().replace(/[\u200c\u200d]/g, "");
}

function caseText(item) {
  return (item.text ??= searchable([
    item.id, item.system, item.reference, ...(item.turns ?? []), ...(item.options ?? []),
    ...Object.values(item.fields ?? {}),
  ]));
}

function resultText(result) {
  return (result.text ??= searchable([
    result.reason, result.message,
    ...(result.replies ?? []).flatMap((reply) => [reply.prompt, reply.text, reply.thinking]),
    ...(result.grounds ?? []).flatMap(([, facts]) => facts.map(([, text]) => text)),
  ]));
}

function caseMatches(item, wanted) {
  const same = (name) => !wanted[name] || item[name] === wanted[name];
  if (!(same("category") && same("language") && same("source") && same("id"))) return false;
  // A threshold for each value of a field calls the cases without one "(none)".
  return !wanted.field || (item.fields?.[wanted.field] || "(none)") === wanted.value;
}

function resultMatches(result, wanted, targets) {
  if (wanted.target && targets[result.target] !== wanted.target) return false;
  if (wanted.status === "disputed" ? !result.disputed : wanted.status && result.status !== wanted.status) {
    return false;
  }
  const score = scoreOf(result, wanted.metric);
  if (wanted.metric && !score) return false;
  return !wanted.score || SCORE_TESTS[wanted.score](score);
}

function search({ head, cases }, wanted) {
  const words = searchable([wanted.q]).trim();
  const found = [];
  let [results, unscored] = [0, 0];
  for (const item of cases) {
    if (!caseMatches(item, wanted)) continue;
    const asked = !words || caseText(item).includes(words);
    let [worst, total] = [-1, 0];
    for (const result of item.results) {
      if (!resultMatches(result, wanted, head.targets)) continue;
      if (!asked && !resultText(result).includes(words)) continue;
      const score = scoreOf(result, wanted.metric);
      const rank = rankOf(score);
      results += 1;
      unscored += SCORE_TESTS.none(score);
      worst = Math.max(worst, rank);
      total += rank;
    }
    if (worst >= 0) found.push({ item, worst, total });
  }
  found.sort((a, b) => b.worst - a.worst || b.total - a.total);
  return { cases: found.map(({ item }) => item), results, unscored };
}

/** Prepare the texts in short spells, so that the first search need not. */
function prepareSearch(cases, from = 0) {
  const until = performance.now() + 12;
  for (; from < cases.length && performance.now() < until; from++) {
    caseText(cases[from]);
    cases[from].results.forEach(resultText);
  }
  if (from < cases.length) setTimeout(prepareSearch, 0, cases, from);
}
