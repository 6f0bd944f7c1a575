// The Summary section: what ran where and for how long, how each subtool fared, the findings.

import { formatOptions } from "./command.js";
import { el, groupBy, note, section } from "./dom.js";
import { findingsCard } from "./findings.js";
import { fleetCard } from "./fleet.js";
import { formatCount, formatDuration, formatInstant, formatValue, plural } from "./format.js";
/** @import { Host } from "./types.js" */
/** @import { Scope } from "./scope.js" */

/**
 * @param {string} label
 * @param {string} value
 * @param {string} [detail]
 */
function tile(label, value, detail = "") {
    return el("div", "tile", el("span", "muted", label), el("b", { title: value }, value),
        el("span", { class: "muted", title: detail }, detail));
}

/** @param {Host} host */
function hostTiles(host) {
    const fact = (/** @type {string} */ name) => host.facts.find(({ key }) => key === name)?.value;
    const headline = ["%", "MHz", "W"].flatMap((unit) =>
        host.metrics.filter((metric) => metric.chart && metric.unit === unit).slice(0, 1));
    return [
        tile(host.baseline ? "Baseline host" : "Host", host.label, fact("kernel")),
        host.cpus.length > 0 && tile("CPUs", formatCount(host.cpus.length), fact("cpu-model")),
        ...headline.map(({ label, mean, unit, source }) =>
            tile(label, formatValue(mean, unit), `mean, from ${source}`)),
    ];
}

/** @param {Scope} scope */
function tiles({ host, hosts, samples, span, begin, isRelative }) {
    const total = samples.reduce((sum, { counts }) => counts.reduce((a, b) => a + b, sum), 0);
    const cpus = hosts.reduce((sum, each) => sum + each.cpus.length, 0);
    const [first, ...rest] = host
        ? hostTiles(host)
        : [tile("Hosts", formatCount(hosts.length), cpus ? plural(cpus, "CPU") : "")];
    return el("div", "card tiles", first,
        span > 0 && tile("Duration", formatDuration(span), isRelative ? "" : formatInstant(begin)),
        rest, samples.length > 0 && tile("Profile", plural(total, "sample"), samples[0].event));
}

/** @param {Scope} scope */
function subtoolStatuses({ host, hosts }) {
    const all = hosts.flatMap(({ subtools }) => subtools);
    if (!all.length) return note("There is no manifest, so how the subtools fared is not known.");
    const groups = groupBy(all, ({ name, status }) => `${name} ${status}`);
    return el("ul", "subtools", [...groups.values()].map((group) => {
        const [{ name, status, backend, message }] = group;
        const detail = host ? [backend, message].filter(Boolean).join(" · ")
            : plural(group.length, "host");
        return el("li", { "data-status": status },
            el("b", {}, name), el("span", "status", status), el("span", "muted", detail));
    }));
}

/** @param {Scope} scope */
export function summarySection(scope) {
    const filters = formatOptions(scope.report.filters).join(" ");
    return section("Summary", tiles(scope), subtoolStatuses(scope),
        filters && el("p", "note", "This page holds only what passed ",
            el("code", {}, filters), "."),
        findingsCard(scope), !scope.host && fleetCard(scope.report));
}
