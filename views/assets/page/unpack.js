// Reads the packs that views/html/pack.c writes: base64 of deflated JSON, a NUL and binary data.

/** @import { Slice } from "./types.js" */

/** Every number that a 16-bit code stands for: a gap, zero, then three digits and an exponent. */
const DECIMALS = new Float64Array(1 << 16).map((_, code) => {
    if (code < 2) return code ? 0 : NaN;
    const rank = (code - 2) >> 1;
    const exponent = Math.floor(rank / 900) - 14;
    const digits = 100 + (rank % 900);
    const size = exponent < 0 ? digits / 10 ** -exponent : digits * 10 ** exponent;
    return code & 1 ? -size : size;
});

/** @template T */
export class Pack {
    /** @param {Uint8Array} bytes */
    constructor(bytes) {
        const end = bytes.indexOf(0);
        /** @type {T} */
        this.json = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
        this.binary = bytes.subarray(end + 1);
    }

    /**
     * Measured values, with NaN for a gap.
     * @param {Slice} slice
     */
    decimals([offset, length]) {
        const values = new Float64Array(length / 2);
        for (let i = 0; i < values.length; i++) {
            const at = offset + i;
            values[i] = DECIMALS[(this.binary[at] << 8) | this.binary[at + values.length]];
        }
        return values;
    }

    /** @param {Slice} slice */
    integers([offset, length]) {
        const bytes = this.binary.subarray(offset, offset + length);
        const values = new Float64Array(length);
        let count = 0;
        for (let at = 0, value = 0, scale = 1; at < length; at++) {
            value += (bytes[at] & 127) * scale;
            scale *= 128;
            if (bytes[at] < 128) {
                values[count++] = value;
                value = 0;
                scale = 1;
            }
        }
        return values.subarray(0, count);
    }
}

/**
 * @param {string} id  Of the element that holds the pack.
 * @returns {Promise<Pack<any>>}
 */
export async function unpack(id) {
    const text = atob(document.getElementById(id)?.textContent ?? "");
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new Pack(new Uint8Array(await new Response(stream).arrayBuffer()));
}
