// Searching the profile's names.

/** @import { Counts, Stacks } from "./stacks.js" */

/**
 * For each name, whether it contains the text, in any case, or matches it as a regular
 * expression. Null without a search.
 * @param {Stacks} stacks
 * @param {string} text
 */
export function findNames({ names }, text) {
    if (!text) return null;
    const lower = text.toLowerCase();
    const literal = Uint8Array.from(names, (name) => Number(name.toLowerCase().includes(lower)));
    // C++ names are full of brackets and stars, so the plain reading comes first.
    if (literal.includes(1)) return literal;
    try {
        const pattern = new RegExp(text, "i");
        return Uint8Array.from(names, (name) => Number(pattern.test(name)));
    } catch {
        return literal;
    }
}

/**
 * The samples with a match anywhere in their stack.
 * @param {Stacks} stacks
 * @param {Counts} counts
 * @param {Uint8Array} matches
 */
export function countMatches({ nameOf, ends }, { nodeTotal }, matches) {
    let samples = 0;
    for (let node = 0; node < nameOf.length;) {
        if (matches[nameOf[node]]) samples += nodeTotal[node];
        node = matches[nameOf[node]] ? ends[node] : node + 1;
    }
    return samples;
}
