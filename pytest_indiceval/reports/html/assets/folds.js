// Open a folded part when a link leads to it, and the parts that belong on paper while printing.

document.addEventListener("click", (event) => {
  const address = event.target.closest("a")?.getAttribute("href");
  const place = address && document.getElementById(address.slice(1));
  if (place instanceof HTMLDetailsElement) place.open = true;
});

addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details.printed:not([open])");
  closed.forEach((fold) => (fold.open = true));
  addEventListener("afterprint", () => closed.forEach((fold) => (fold.open = false)), { once: true });
});
