// What a designer would object to on the page as it stands, as a list of sentences.
() => {
  const faults = [];
  for (const box of [document.documentElement, document.querySelector('[data-testid="stMain"]')]) {
    const excess = box.scrollWidth - box.clientWidth;
    if (excess > 1) faults.push(`The page scrolls ${excess} px sideways`);
  }

  // A label's corners on the screen, which may be tilted, less the air above and below its letters.
  const corners = (text) => {
    const { x, y, width, height } = text.getBBox();
    const air = parseFloat(getComputedStyle(text).fontSize) / 4;
    const [left, right, top, bottom] = [x + 1, x + width - 1, y + air, y + height - air];
    return [[left, top], [right, top], [right, bottom], [left, bottom]].map(([across, down]) =>
      new DOMPoint(across, down).matrixTransform(text.getScreenCTM()));
  };
  // Two rectangles are apart if the direction of some side separates them.
  const apart = (a, b) => [0, 1].some((side) => {
    const along = ({ x, y }) => x * (a[side + 1].x - a[side].x) + y * (a[side + 1].y - a[side].y);
    const [own, other] = [a.map(along), b.map(along)];
    return Math.max(...own) <= Math.min(...other) || Math.max(...other) <= Math.min(...own);
  });
  const isShown = (text) => text.textContent.trim() && text.getBoundingClientRect().width > 2
    && text.checkVisibility({ opacityProperty: true, visibilityProperty: true })
    && !text.closest(".hoverlayer");

  for (const plot of document.querySelectorAll(".js-plotly-plot")) {
    const key = plot.closest('[class*="st-key-"]')?.className.match(/st-key-(\S+)/)[1];
    const labels = [...plot.querySelectorAll("svg text")].filter(isShown)
      .map((text) => ({ words: text.textContent, box: corners(text) }));
    const clashes = labels.flatMap((a, position) => labels.slice(position + 1)
      .filter((b) => !apart(a.box, b.box) && !apart(b.box, a.box))
      .map((b) => `"${a.words}" and "${b.words}"`));
    if (clashes.length) faults.push(`In ${key}, ${clashes.slice(0, 3).join(", ")} overprint`);
  }
  return faults;
}
