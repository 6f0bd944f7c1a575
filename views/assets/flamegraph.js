// Zoom and search for the stand-alone flame graph. The view is kept in the URL's fragment.
"use strict";

/**
 * @typedef {object} Frame
 * @property {SVGGElement} group
 * @property {SVGRectElement} rect
 * @property {SVGTextElement} label
 * @property {string} name
 * @property {string} details
 * @property {number} offset The samples to its left.
 * @property {number} samples
 * @property {number} top Callers have a larger one.
 */

(() => {
    const SVG = "http://www.w3.org/2000/svg";
    const XHTML = "http://www.w3.org/1999/xhtml";
    const CHARACTER_WIDTH = 7.3;
    const THIN = 2;
    const CONTROLS_WIDTH = 520;
    const HINT = "Click a frame to zoom, press / to search and Escape to reset.";

    const page = document.documentElement;
    const area = /** @type {SVGSVGElement} */ (document.querySelector("#frames"));
    const details = /** @type {SVGTextElement} */ (document.querySelector("#details"));
    const header = /** @type {SVGGElement} */ (document.querySelector("#header"));
    const footer = /** @type {SVGGElement} */ (document.querySelector("#footer"));
    const margin = Number(area.getAttribute("x"));
    const areaTop = Number(area.getAttribute("y"));
    const framesBottom = area.viewBox.baseVal.y + area.viewBox.baseVal.height;
    const surroundings = Number(page.getAttribute("height")) - area.viewBox.baseVal.height;
    /** Left to right, callers first; the first is the root. */
    const frames = Array.from(area.querySelectorAll("g"), readFrame);
    if (frames.length === 0) return;
    const frameOfGroup = new Map(frames.map((frame) => [frame.group, frame]));

    const controls = document.createElementNS(SVG, "foreignObject");
    const bar = addControl(controls, "div", "controls");
    const matched = addControl(bar, "span", "matched");
    const reset = /** @type {HTMLButtonElement} */ (addControl(bar, "button", "unzoom"));
    const input = /** @type {HTMLInputElement} */ (addControl(bar, "input", "search"));
    let zoomed = frames[0];

    /** @param {SVGGElement} group @returns {Frame} */
    function readFrame(group) {
        const text = group.querySelector("title")?.textContent ?? "";
        const rect = /** @type {SVGRectElement} */ (group.querySelector("rect"));
        return {
            group,
            rect,
            label: /** @type {SVGTextElement} */ (group.querySelector("text")),
            name: text.slice(0, text.lastIndexOf(" (")),
            details: text,
            offset: Number(group.dataset.offset),
            samples: Number(group.dataset.samples),
            top: Number(rect.getAttribute("y")),
        };
    }

    /** @param {Element} parent @param {string} tag @param {string} id */
    function addControl(parent, tag, id) {
        const element = parent.appendChild(document.createElementNS(XHTML, tag));
        element.id = id;
        return element;
    }

    /** @param {string} name @param {number} pixels */
    function fit(name, pixels) {
        const room = Math.floor((pixels - 5) / CHARACTER_WIDTH);
        if (name.length <= room) return name;
        return room < 3 ? "" : Array.from(name).slice(0, room - 1).join("") + "\u2026";
    }

    /** @param {Frame} frame */
    function overlapsZoom(frame) {
        return frame.offset < zoomed.offset + zoomed.samples &&
            frame.offset + frame.samples > zoomed.offset;
    }

    /**
     * Shows the rows from `top` down, keeping the root where it is on the screen.
     * @param {number} width
     * @param {number} top
     */
    function resize(width, top) {
        const height = framesBottom - top;
        const scroll = window.scrollY + height - area.viewBox.baseVal.height;
        area.setAttribute("width", String(width));
        area.setAttribute("height", String(height));
        area.setAttribute("viewBox", `0 ${top} ${width} ${height}`);
        page.setAttribute("height", String(surroundings + height));
        footer.setAttribute("transform", `translate(${margin} ${areaTop + height})`);
        controls.setAttribute("x", String(margin + width - CONTROLS_WIDTH));
        window.scrollTo(0, scroll);
    }

    function draw() {
        const areaWidth = Math.max(page.clientWidth || window.innerWidth, 400) - 2 * margin;
        let top = frames[0].top;
        for (const frame of frames) {
            const isCaller = frame.top > zoomed.top;
            const share = isCaller ? 1 : frame.samples / zoomed.samples;
            const visible = overlapsZoom(frame) && share * areaWidth >= 0.1;
            frame.group.classList.toggle("hidden", !visible);
            if (!visible) continue;
            const left = isCaller ? 0 : (frame.offset - zoomed.offset) / zoomed.samples;
            frame.group.classList.toggle("caller", isCaller);
            frame.group.classList.toggle("thin", share * areaWidth < THIN);
            if (share * areaWidth >= THIN) top = Math.min(top, frame.top);
            frame.rect.setAttribute("x", `${100 * left}%`);
            frame.rect.setAttribute("width", `${100 * share}%`);
            frame.label.setAttribute("x", `${100 * left}%`);
            frame.label.textContent = fit(frame.name, share * areaWidth);
        }
        resize(areaWidth, top);
        reset.disabled = zoomed === frames[0];
    }

    /**
     * A name matches as plain text or as a regular expression: C++ names are full of operators.
     * @param {string} term
     * @returns {(name: string) => boolean}
     */
    function matcher(term) {
        const lower = term.toLowerCase();
        try {
            const pattern = new RegExp(term, "i");
            return (name) => name.toLowerCase().includes(lower) || pattern.test(name);
        } catch {
            return (name) => name.toLowerCase().includes(lower);
        }
    }

    function search() {
        const matches = input.value ? matcher(input.value) : () => false;
        let samples = 0;
        let countedTo = 0; // a match above another match adds nothing
        for (const frame of frames.slice(1)) {
            const isMatch = matches(frame.name);
            frame.group.classList.toggle("match", isMatch);
            if (isMatch && frame.offset >= countedTo) {
                samples += frame.samples;
                countedTo = frame.offset + frame.samples;
            }
        }
        const percent = ((100 * samples) / frames[0].samples).toFixed(2);
        matched.textContent = input.value ? `Matched: ${percent}% (${samples} samples)` : "";
    }

    function saveView() {
        const view = new URLSearchParams();
        if (zoomed !== frames[0]) view.set("zoom", String(frames.indexOf(zoomed)));
        if (input.value) view.set("search", input.value);
        try {
            history.replaceState(null, "", `#${view}`);
        } catch {
            // A sandboxed frame has no history; the graph works without.
        }
    }

    function loadView() {
        const view = new URLSearchParams(location.hash.slice(1));
        zoomed = frames[Number(view.get("zoom"))] ?? frames[0];
        input.value = view.get("search") ?? "";
        draw();
        search();
    }

    /** @param {Frame} frame */
    function zoom(frame) {
        zoomed = frame;
        draw();
        saveView();
    }

    /** @param {Event} event */
    function frameAt(event) {
        const group = /** @type {Element} */ (event.target).closest("g");
        return group ? frameOfGroup.get(group) : undefined;
    }

    /** @param {KeyboardEvent} event */
    function onKey(event) {
        const asksToFind = event.key === "f" && (event.ctrlKey || event.metaKey);
        if (asksToFind || (event.key === "/" && event.target !== input)) {
            event.preventDefault();
            input.focus();
            input.select();
        } else if (event.key === "Escape") {
            input.value = "";
            search();
            zoom(frames[0]);
        }
    }

    page.setAttribute("width", "100%");
    controls.setAttribute("y", "55");
    controls.setAttribute("width", String(CONTROLS_WIDTH));
    controls.setAttribute("height", "30");
    header.appendChild(controls);
    reset.textContent = "Reset zoom";
    input.placeholder = "Search";
    input.setAttribute("aria-label", "Search");
    details.textContent = HINT;

    area.addEventListener("click", (event) => zoom(frameAt(event) ?? zoomed));
    area.addEventListener("mouseover", (event) => {
        details.textContent = frameAt(event)?.details ?? HINT;
    });
    area.addEventListener("mouseout", () => (details.textContent = HINT));
    reset.addEventListener("click", () => zoom(frames[0]));
    input.addEventListener("input", () => {
        search();
        saveView();
    });
    window.addEventListener("keydown", onKey);
    window.addEventListener("resize", draw);
    window.addEventListener("hashchange", loadView);
    window.addEventListener("scroll", () => {
        header.setAttribute("transform", `translate(0 ${window.scrollY})`);
    });
    loadView();
    window.scrollTo(0, surroundings + framesBottom); // a flame graph is read from its root
})();
