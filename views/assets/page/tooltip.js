// The one tooltip.

import { el, fill } from "./dom.js";

const tooltip = el("div", { id: "tooltip", role: "tooltip", hidden: true });

/**
 * @param {HTMLElement} target
 * @param {(x: number, y: number) => import("./dom.js").Child[] | null} describe
 *     Takes a place within the target.
 */
export function attachTooltip(target, describe) {
    target.addEventListener("pointerleave", hideTooltip);
    target.addEventListener("pointermove", (event) => {
        const box = target.getBoundingClientRect();
        const content = describe(event.clientX - box.left, event.clientY - box.top);
        tooltip.hidden = !content;
        if (!content) return;
        if (!tooltip.isConnected) document.body.append(tooltip);
        fill(tooltip, content);
        const place = (/** @type {number} */ at, /** @type {number} */ size, room = 0) =>
            `${Math.max(4, at + size + 32 < room ? at + 14 : at - size - 14)}px`;
        tooltip.style.left = place(event.clientX, tooltip.offsetWidth, innerWidth);
        tooltip.style.top = place(event.clientY, tooltip.offsetHeight, innerHeight);
    });
}

export function hideTooltip() {
    tooltip.hidden = true;
}
