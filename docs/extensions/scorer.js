// Sphinx ranks every name that contains the word above the pages, so that "tie" found
// `qualities` first. Here a whole name leads, then the manual's pages, and then the reference.
var Scorer = {
  score: ([page, , , , score]) => (page.startsWith("generated/") ? score - 10 : score),
  objNameMatch: 30,
  objPartialMatch: 0,
  objPrio: {},
  objPrioDefault: 0,
  title: 15,
  partialTitle: 3,
  term: 5,
  partialTerm: 2,
};
