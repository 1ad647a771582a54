// Starts the page. `page.rs` puts the files below before this one, in one script.
/// <reference path="data.js" />
/// <reference path="elements.js" />
/// <reference path="address.js" />
/// <reference path="news.js" />
/// <reference path="filters.js" />
/// <reference path="matrix.js" />
/// <reference path="parts.js" />
/// <reference path="detail.js" />
/// <reference path="timeline.js" />
"use strict";

drawNews();
drawChoices();
drawTimeline();
followAddress(() => {
  drawListings();
  drawFilters();
  drawMatrix();
  drawDetail();
});
listenToFilters();
listenToMatrix();
listenToDetail();

for (const id of ["results", "defects"]) {
  byId(`to-${id}`).addEventListener("click", (event) => {
    event.preventDefault();
    go({ at: id });
    byId(id).focus({ preventScroll: true });
  });
}

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === field("text") || dialog.open) return;
  event.preventDefault();
  field("text").focus();
});

byId("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
});
