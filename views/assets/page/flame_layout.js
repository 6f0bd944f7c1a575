// Places the frames of a flame graph. Only those wide enough to see are ever visited.

/** @import { Counts, Stacks } from "./stacks.js" */

/**
 * In an inverted graph a frame stands for many stacks, each followed from its leaf to `nodes`.
 * @typedef {object} Branch
 * @property {number} name  -1 for the root.
 * @property {number} samples
 * @property {number[]} nodes
 * @property {number[]} [weights]
 */
/**
 * @typedef {object} Frame
 * @property {number} name
 * @property {number} samples
 * @property {number} left  This and `width` are shares of the whole.
 * @property {number} width
 * @property {Frame | null} parent
 * @property {boolean} isAbove  It leads to the frame that was zoomed to.
 */

const MOST_ROWS = 300;

/**
 * @param {Stacks} stacks
 * @param {Counts} counts
 * @param {Branch} branch
 * @param {number} least
 * @returns {Branch[]}
 */
function callees({ ends, nameOf }, { nodeTotal }, { nodes: [node = -1] }, least) {
    const branches = [];
    const end = node < 0 ? ends.length : ends[node];
    for (let child = node + 1; child < end; child = ends[child]) {
        const samples = nodeTotal[child];
        if (samples >= least) branches.push({ name: nameOf[child], samples, nodes: [child] });
    }
    return branches;
}

/**
 * @param {Stacks} stacks
 * @param {Branch} branch
 * @param {number} least
 * @param {Float64Array} sums  Zero for every name, and left so.
 * @returns {Branch[]}
 */
function callers({ parents, nameOf }, { name, nodes, weights = [] }, least, sums) {
    const next = name < 0 ? nodes : nodes.map((node) => parents[node]);
    for (let i = 0; i < next.length; i++) {
        if (next[i] >= 0) sums[nameOf[next[i]]] += weights[i];
    }
    /** @type {Map<number, Required<Branch>>} */
    const branches = new Map();
    for (let i = 0; i < next.length; i++) {
        const caller = next[i] < 0 ? -1 : nameOf[next[i]];
        if (caller < 0 || sums[caller] < least) continue;
        let branch = branches.get(caller);
        if (!branch) {
            branch = { name: caller, samples: sums[caller], nodes: [], weights: [] };
            branches.set(caller, branch);
        }
        branch.nodes.push(next[i]);
        branch.weights.push(weights[i]);
    }
    for (const node of next) {
        if (node >= 0) sums[nameOf[node]] = 0;
    }
    return [...branches.values()];
}

/**
 * @param {Counts} counts
 * @returns {Branch}
 */
function allLeaves({ samples, nodeSelf }) {
    const nodes = [];
    const weights = [];
    for (let node = 0; node < nodeSelf.length; node++) {
        if (!nodeSelf[node]) continue;
        nodes.push(node);
        weights.push(nodeSelf[node]);
    }
    return { name: -1, samples, nodes, weights };
}

/**
 * Rows of frames from the root, the widest sibling first.
 * @param {Stacks} stacks
 * @param {Counts} counts
 * @param {{inverted: boolean, zoom: number[], narrowest: number}} view
 */
export function layOutFlame(stacks, counts, { inverted, zoom, narrowest }) {
    const sums = new Float64Array(stacks.names.length);
    const childrenOf = (/** @type {Branch} */ branch, /** @type {number} */ least) =>
        inverted ? callers(stacks, branch, least, sums) : callees(stacks, counts, branch, least);

    /** @type {Branch} */
    let focus = inverted ? allLeaves(counts) : { name: -1, samples: counts.samples, nodes: [] };
    /** @type {Frame} */
    let top = { name: -1, samples: focus.samples, left: 0, width: 1, parent: null, isAbove: false };
    const rows = [[top]];
    for (const name of zoom) {
        const child = childrenOf(focus, 1).find((branch) => branch.name === name);
        if (!child) break;
        focus = child;
        top.isAbove = true;
        top = { ...top, name, samples: child.samples, parent: top, isAbove: false };
        rows.push([top]);
    }

    const least = Math.max(1, focus.samples * narrowest);
    let level = [{ branch: focus, frame: top }];
    for (let depth = 0; depth < MOST_ROWS; depth++) {
        level = level.flatMap(({ branch, frame: parent }) => {
            let { left } = parent;
            return childrenOf(branch, least).sort((a, b) => b.samples - a.samples).map((child) => {
                const { name, samples } = child;
                const width = samples / focus.samples;
                const frame = { name, samples, left, width, parent, isAbove: false };
                left += width;
                return { branch: child, frame };
            });
        });
        if (!level.length) break;
        rows.push(level.map(({ frame }) => frame));
    }
    return rows;
}
