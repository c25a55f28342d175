"use strict";

const filter = document.getElementById("filter");
const articles = [...document.querySelectorAll("article")];
const links = [...document.querySelectorAll("nav a")];

function texts(article, selector) {
  return [...article.querySelectorAll(selector)].map((element) => element.textContent.toLowerCase());
}

filter.addEventListener("input", () => {
  const wanted = filter.value.trim().toLowerCase();
  // A whole id means that theorem alone: VC-1 is not the start of VC-12.
  const byId = articles.filter((article) => texts(article, ".theorem").includes(wanted));
  const byWord = articles.filter((article) => texts(article, ".about, figcaption").some((text) => text.includes(wanted)));
  const shown = byId.length ? byId : byWord;
  articles.forEach((article, place) => (article.hidden = links[place].hidden = !shown.includes(article)));
  for (const group of document.querySelectorAll("main section, nav details")) {
    group.hidden = !group.querySelector("article:not([hidden]), a:not([hidden])");
  }
  document.getElementById("nothing").hidden = shown.length > 0;
});
