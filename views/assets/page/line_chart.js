// Lines over time. A value holds for its whole interval, so they are drawn as steps.

import { seriesColorName, themeColor } from "./colors.js";
import { el, prepareCanvas } from "./dom.js";
import { formatOffset, formatValue } from "./format.js";
import { columnAt, isLevel, valueRange, valueTicks } from "./scale.js";
import { attachTooltip } from "./tooltip.js";

/**
 * Times are milliseconds from the left edge.
 * @typedef {object} Line
 * @property {string} name
 * @property {number[]} begins
 * @property {number[]} ends
 * @property {Float64Array} mean
 * @property {{low: Float64Array, high: Float64Array} | null} band
 * @property {boolean} [isBaseline]
 */
/**
 * @typedef {object} LineChartData
 * @property {string} id
 * @property {string} title
 * @property {string} detail
 * @property {string} unit
 * @property {number} span
 * @property {Line[]} lines
 * @property {{label: string, value: number}[]} references
 * @property {import("./dom.js").Child[]} controls
 */
/** @typedef {{x: (time: number) => number, y: (value: number) => number}} Projection */

const CHART_HEIGHT = 92;
const CHART_MARGIN = 6;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Line} line
 * @param {Projection} to
 */
function strokeSteps(context, { begins, ends, mean }, { x, y }) {
    context.beginPath();
    mean.forEach((value, i) => {
        if (Number.isNaN(value)) return;
        const isJoined = i > 0 && !Number.isNaN(mean[i - 1]) && x(begins[i]) - x(ends[i - 1]) < 2;
        context[isJoined ? "lineTo" : "moveTo"](x(begins[i]), y(value));
        context.lineTo(x(ends[i]), y(value));
    });
    context.stroke();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Line} line
 * @param {Projection} to
 */
function fillBand(context, { begins, ends, band }, { x, y }) {
    if (!band) return;
    context.beginPath();
    band.high.forEach((high, i) => {
        const width = Math.max(1, x(ends[i]) - x(begins[i]));
        context.rect(x(begins[i]), y(high), width, y(band.low[i]) - y(high));
    });
    context.globalAlpha = 0.17;
    context.fill();
    context.globalAlpha = 1;
}

/**
 * Labels the values that lie above the scale.
 * @param {LineChartData} chart
 * @param {number} top
 */
function spikeMarks({ lines, span, unit }, top) {
    const spikes = lines.flatMap((line) =>
        Array.from(line.band?.high ?? line.mean, (value, i) =>
            ({ value, time: (line.begins[i] + line.ends[i]) / 2 })).filter((s) => s.value > top));
    return spikes.sort((a, b) => b.value - a.value).slice(0, 1).map(({ value, time }) => {
        const share = (100 * time) / span;
        const style = share < 80 ? `left:${share}%` : `right:${100 - share}%`;
        return el("span", { class: "spike", style }, `▲ ${formatValue(value, unit)}, off scale`);
    });
}

/**
 * @param {Line} line
 * @param {number} index
 */
function lineColorName(line, index) {
    return line.isBaseline ? "muted" : seriesColorName(index);
}

/**
 * @param {Line} line
 * @param {number} index
 */
function lineKey(line, index) {
    return el("i", { class: "key", style: `background:var(--${lineColorName(line, index)})` });
}

/**
 * @param {LineChartData} chart
 * @param {number} time
 */
function describeInstant({ lines, unit, span }, time) {
    return [el("div", "muted", formatOffset(time, span)), ...lines.map((line, index) => {
        const i = columnAt(line, time);
        const { band } = line;
        const range = band && band.low[i] < band.high[i] &&
            ` (${formatValue(band.low[i])} to ${formatValue(band.high[i])})`;
        return el("div", {}, lineKey(line, index), `${line.name} `,
            el("b", {}, formatValue(line.mean[i] ?? NaN, unit)), range);
    })];
}

/**
 * @param {LineChartData} chart
 * @returns {import("./heat_map.js").Chart}
 */
export function lineChart(chart) {
    const { lines, references, unit } = chart;
    const range = valueRange(lines.flatMap((line) =>
        line.band ? [line.band.low, line.band.high] : [line.mean]));
    const high = Math.max(range.high, ...references.map(({ value }) => value));
    const lowest = Math.min(range.low, high * 0.9, ...references.map(({ value }) => value));
    const low = isLevel(unit) ? lowest : Math.min(lowest, 0);
    const ticks = valueTicks(low, unit === "%" && high < 102 ? Math.min(high, 100) : high);
    const [bottom, top] = [ticks[0], ticks[ticks.length - 1]];
    const y = (/** @type {number} */ value) => CHART_MARGIN +
        (CHART_HEIGHT - 2 * CHART_MARGIN) * (1 - (Math.min(value, top) - bottom) / (top - bottom));

    const canvas = el("canvas", { style: `height:${CHART_HEIGHT}px` });
    const plot = el("div", "plot", canvas, spikeMarks(chart, top * 1.02),
        references.map(({ label, value }, i) => el("div",
            { class: "reference", style: `top:${y(value)}px` },
            el("span", { style: `right:${i * 120}px` }, `${label} ${formatValue(value, unit)}`))));
    attachTooltip(plot, (x) => describeInstant(chart, (x / plot.clientWidth) * chart.span));
    const labels = ticks.map((tick) =>
        el("span", { style: `top:${y(tick)}px` }, formatValue(tick, unit)));
    const legend = lines.length > 1 &&
        el("span", "legend", lines.map((line, i) => el("span", {}, lineKey(line, i), line.name)));
    return {
        element: el("figure", { id: chart.id, class: "line-chart" },
            el("figcaption", {}, el("b", {}, chart.title), el("span", "muted", chart.detail),
                chart.controls, legend),
            el("div", "lane", el("div", "gutter", labels), plot)),
        draw(width) {
            const context = prepareCanvas(canvas, width, CHART_HEIGHT);
            const to = { x: (/** @type {number} */ time) => (time / chart.span) * width, y };
            context.fillStyle = themeColor("grid");
            for (const tick of ticks) context.fillRect(0, Math.floor(y(tick)), width, 1);
            context.lineWidth = 1.5;
            context.lineJoin = "round";
            for (const [index, line] of [...lines.entries()].reverse()) {
                context.fillStyle = context.strokeStyle = themeColor(lineColorName(line, index));
                fillBand(context, line, to);
                strokeSteps(context, line, to);
            }
        },
    };
}
