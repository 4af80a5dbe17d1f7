// A program's tree, as the server drew it, with the path to the next move highlighted.

import { html } from "./dom.js";

const LEAST_SCALE = 0.85, MOST_SCALE = 1.35; // a tree too large at LEAST_SCALE scrolls

// `onTap` is called with a tapped box's tooltip, since a finger cannot hover over the box.
export function litTree(markup, parents = [], onTap = () => {}) {
  const picture = new DOMParser().parseFromString(markup, "image/svg+xml").documentElement;
  const element = html("div", { class: "tree-pane", tabindex: 0,
    onclick: ({ target }) => onTap(target.closest(".box")?.querySelector("title")?.textContent ?? "") }, picture);
  const boxes = [...picture.querySelectorAll(".box")];
  for (const side of ["width", "height"]) {
    picture.style[`min-${side}`] = `${(LEAST_SCALE * picture.getAttribute(side)) / 16}rem`;
    picture.style[`max-${side}`] = `${(MOST_SCALE * picture.getAttribute(side)) / 16}rem`;
  }
  picture.setAttribute("preserveAspectRatio", "xMinYMin");
  let marked = [];

  function scrollTo(box) {
    const [inner, outer] = [box.querySelector("rect"), element].map((each) => each.getBoundingClientRect());
    const beyond = (start, end) => Math.min(0, inner[start] - outer[start] - 30) || Math.max(0, inner[end] - outer[end] + 30);
    element.scrollBy(beyond("left", "right"), beyond("top", "bottom"));
  }

  // `visited` lists the boxes that this move passes through. Any boxes above them were passed for
  // earlier moves. If `follows` is true, the pane scrolls to the last visited box.
  function light(visited, follows) {
    for (const box of marked) box.classList.remove("lit", "earlier");
    marked = [];
    for (let box = visited.at(-1); box != null; box = parents[box]) {
      boxes[box].classList.add(visited.includes(box) ? "lit" : "earlier");
      marked.push(boxes[box]);
    }
    if (follows && marked.length) scrollTo(marked[0]);
  }
  return { element, light };
}
