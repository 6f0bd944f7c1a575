// Numbers, times and CPU lists as text.

const CPU_LIMIT = 8192;
const THREE_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const COMPACT = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, notation: "compact" });
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** @param {number} count */
export function formatCount(count) {
    return WHOLE.format(count);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function plural(count, noun) {
    return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * @param {number} value
 * @param {string} [unit]
 */
export function formatValue(value, unit = "") {
    if (Number.isNaN(value)) return "not measured";
    const size = Math.abs(value);
    let text = (size >= 1e5 ? COMPACT : size >= 1000 ? WHOLE : THREE_DIGITS).format(value);
    if (size >= 1e15 || (size && size < 1e-4)) text = value.toExponential(2);
    return /^[%/]|^$/.test(unit) ? text + unit : `${text} ${unit}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
    return `${(whole ? (100 * part) / whole : 0).toFixed(2)}%`;
}

/**
 * @param {number} before
 * @param {number} after
 */
export function formatChange(before, after) {
    if (before === after) return "0%";
    if (!before) return "new";
    const percent = (100 * (after - before)) / Math.abs(before);
    return `${percent > 0 ? "+" : "−"}${Math.abs(percent).toFixed(1)}%`;
}

/** @param {number} ms */
export function formatDuration(ms) {
    const seconds = Math.round(ms / 1000);
    if (ms < 999.5) return `${Math.round(ms)} ms`;
    if (seconds < 120) return formatValue(ms / 1000, "s");
    if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
    return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

/**
 * A place on a time axis of that length: "2.25 s" or "41:07".
 * @param {number} ms
 * @param {number} span
 */
export function formatOffset(ms, span) {
    const shown = Math.max(ms, 0);
    if (span < 180e3) return `${Number((shown / 1000).toFixed(span < 2000 ? 3 : 2))} s`;
    const clock = new Date(Math.round(shown / 1000) * 1000).toISOString().slice(14, 19);
    const hours = Math.floor(Math.round(shown / 1000) / 3600);
    return hours ? `${hours}:${clock}` : clock;
}

/** @param {number} epochMs */
export function formatInstant(epochMs) {
    return `${new Date(epochMs).toISOString().slice(0, 19).replace("T", " ")} UTC`;
}

/** @param {string} path */
export function baseName(path) {
    return path.slice(path.lastIndexOf("/") + 1);
}

/** @param {number[]} cpus */
export function formatCpus(cpus) {
    const sorted = [...new Set(cpus)].sort((a, b) => a - b);
    const ranges = [];
    for (let i = 0; i < sorted.length; i++) {
        const first = sorted[i];
        while (sorted[i + 1] === sorted[i] + 1) i++;
        ranges.push(first === sorted[i] ? `${first}` : `${first}-${sorted[i]}`);
    }
    return ranges.join(",");
}

/**
 * The CPUs of "2,4-7", or null if that is no list.
 * @param {string} list
 */
export function parseCpus(list) {
    /** @type {Set<number>} */
    const cpus = new Set();
    for (const item of list.split(/[\s,]+/).filter(Boolean)) {
        const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(item) ?? [];
        if (!(Number(first) <= Number(last) && Number(last) < CPU_LIMIT)) return null;
        for (let cpu = Number(first); cpu <= Number(last); cpu++) cpus.add(cpu);
    }
    return [...cpus];
}
