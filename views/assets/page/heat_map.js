// A heat map of CPUs or hosts by time, in blocks such as packages. Rows can be chosen.

import { rampPixels, themeColor } from "./colors.js";
import { el, prepareCanvas } from "./dom.js";
import { formatOffset, formatValue } from "./format.js";
import { columnAt, isLevel, valueRange } from "./scale.js";
import { attachTooltip } from "./tooltip.js";

/**
 * Times are milliseconds from the left edge.
 * @typedef {object} HeatRow
 * @property {number} id
 * @property {string} label
 * @property {string} description
 * @property {boolean} [marked]
 * @property {number[]} begins
 * @property {number[]} ends
 * @property {Float64Array} values
 */
/**
 * @typedef {object} HeatMapData
 * @property {string} id
 * @property {string} title
 * @property {string} detail
 * @property {string} unit
 * @property {boolean} [featured]  A share is then drawn up to 100%, so that idle looks idle.
 * @property {number} span
 * @property {{title: string, rows: HeatRow[]}[]} blocks
 * @property {(ids: number[], adding: boolean) => void} choose
 */
/**
 * @typedef {object} Chart
 * @property {HTMLElement} element
 * @property {(width: number) => void} draw
 * @property {(ids: number[] | null) => void} [highlight]
 */
/** @typedef {{low: number, high: number, ramp: string}} HeatScale */

const LABEL_HEIGHT = 14;

/**
 * Where several columns share a pixel it shows the highest, so a peak is never lost.
 * @param {HeatRow[]} rows
 * @param {HeatScale} scale
 * @param {number} span
 * @param {number} width
 */
function paintRows(rows, { low, high, ramp }, span, width) {
    const colors = rampPixels(ramp);
    const image = new ImageData(width, rows.length);
    const pixels = new Uint32Array(image.data.buffer);
    const levels = new Int16Array(width);
    rows.forEach(({ begins, ends, values }, y) => {
        levels.fill(-1);
        for (let i = 0; i < values.length; i++) {
            if (Number.isNaN(values[i])) continue;
            const level = Math.max(0, Math.min(255, (255 * (values[i] - low)) / (high - low)));
            const left = Math.max(0, Math.min(width - 1, Math.round((begins[i] / span) * width)));
            const right = Math.max(left + 1, Math.round((ends[i] / span) * width));
            for (let x = left; x < right && x < width; x++) levels[x] = Math.max(levels[x], level);
        }
        for (let x = 0; x < width; x++) {
            if (levels[x] >= 0) pixels[y * width + x] = colors[levels[x]];
        }
    });
    const canvas = new OffscreenCanvas(width, rows.length);
    canvas.getContext("2d")?.putImageData(image, 0, 0);
    return canvas;
}

/**
 * A click on a row chooses it; a drag along the labels chooses all that it passes.
 * @param {HeatMapData} map
 * @param {HeatRow[]} rows
 * @param {HTMLElement} gutter
 * @param {HTMLElement} plot
 */
function attachRowChoice(map, rows, gutter, plot) {
    const rowAt = (/** @type {MouseEvent} */ event) => {
        const box = plot.getBoundingClientRect();
        const row = Math.floor(((event.clientY - box.top) / box.height) * rows.length);
        return Math.max(0, Math.min(rows.length - 1, row));
    };
    const choose = (/** @type {number} */ from, /** @type {MouseEvent} */ event) => {
        const passed = rows.slice(Math.min(from, rowAt(event)), Math.max(from, rowAt(event)) + 1);
        map.choose(passed.map((row) => row.id), event.ctrlKey || event.metaKey || event.shiftKey);
    };
    plot.addEventListener("click", (event) => choose(rowAt(event), event));
    gutter.addEventListener("pointerdown", (down) => {
        if (down.button) return;
        gutter.setPointerCapture(down.pointerId);
        gutter.onpointerup = (up) => {
            gutter.onpointerup = null;
            choose(rowAt(down), up);
        };
    });
}

/**
 * @param {HeatMapData} map
 * @param {HeatMapData["blocks"][0]} block
 * @param {HeatScale} scale
 * @param {number} rowHeight
 * @returns {Required<Chart>}
 */
function heatBlock(map, { title, rows }, scale, rowHeight) {
    const height = rows.length * rowHeight;
    const every = 2 ** Math.max(0, Math.ceil(Math.log2(LABEL_HEIGHT / rowHeight)));
    const canvas = el("canvas", { style: `height:${height}px` });
    const plot = el("div", "plot rows", canvas);
    const gutter = el("div", "gutter rows", rows.map((row, y) => y % every === 0 && el("span", {
        class: row.marked ? "marked" : "",
        style: `top:${(y + 0.5) * rowHeight}px`,
    }, row.label)));
    attachRowChoice(map, rows, gutter, plot);
    attachTooltip(gutter, (_, y) => [rows[Math.floor(y / rowHeight)]?.description ?? title]);
    attachTooltip(plot, (x, y) => {
        const row = rows[Math.floor(y / rowHeight)];
        const column = row ? columnAt(row, (x / plot.clientWidth) * map.span) : -1;
        if (column < 0) return null;
        const times = [row.begins[column], row.ends[column]].map((t) => formatOffset(t, map.span));
        return [el("b", {}, formatValue(row.values[column], map.unit)),
            el("div", {}, row.description), el("div", "muted", times.join(" – "))];
    });

    /** @type {OffscreenCanvas | null} */
    let painted = null;
    /** @type {Set<number> | null} */
    let chosen = null;
    const show = () => {
        if (!painted) return;
        const { width } = painted;
        const context = prepareCanvas(canvas, width, height);
        const gap = rowHeight >= 8 ? 1 : 0;
        context.imageSmoothingEnabled = false;
        context.fillStyle = themeColor("accent");
        for (const [y, row] of rows.entries()) {
            context.globalAlpha = !chosen || chosen.has(row.id) ? 1 : 0.25;
            context.drawImage(painted, 0, y, width, 1, 0, y * rowHeight, width, rowHeight - gap);
            if (chosen?.has(row.id)) context.fillRect(0, y * rowHeight, 4, rowHeight - gap);
        }
    };
    const chooseAll = (/** @type {MouseEvent} */ event) =>
        map.choose(rows.map((row) => row.id), event.ctrlKey || event.metaKey || event.shiftKey);
    return {
        element: el("div", "block",
            title && el("button", { class: "link", onclick: chooseAll }, title),
            el("div", "lane", gutter, plot)),
        draw(width) {
            painted = paintRows(rows, scale, map.span, width);
            show();
        },
        highlight(ids) {
            if (String(ids ?? "") === String([...(chosen ?? [])])) return;
            chosen = ids && new Set(ids);
            show();
        },
    };
}

/**
 * @param {HeatMapData} map
 * @returns {Chart}
 */
export function heatMap(map) {
    const rows = map.blocks.flatMap((block) => block.rows);
    const range = valueRange(rows.map((row) => row.values));
    const isShare = map.unit === "%" && (map.featured || range.high > 20);
    const low = Math.min(range.low, isLevel(map.unit) ? range.high * 0.9 : 0);
    const high = isShare ? 100 : range.high > low ? range.high : low + 1;
    const scale = { low, high, ramp: isLevel(map.unit) ? "ramp-level" : "ramp-load" };
    const rowHeight = Math.max(rows.length > 400 ? 1 : 2, Math.min(18, (300 / rows.length) | 0));
    const blocks = map.blocks.map((block) => heatBlock(map, block, scale, rowHeight));
    const legend = el("span", "legend", formatValue(low, map.unit),
        el("i", { class: "ramp", style: `background:linear-gradient(90deg,var(--${scale.ramp}))` }),
        formatValue(high, map.unit));
    return {
        element: el("figure", { id: map.id, class: "heat-map" },
            el("figcaption", {}, el("b", {}, map.title), el("span", "muted", map.detail), legend),
            blocks.map((block) => block.element)),
        draw: (width) => blocks.forEach((block) => block.draw(width)),
        highlight: (ids) => blocks.forEach((block) => block.highlight(ids)),
    };
}
