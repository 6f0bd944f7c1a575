// Drives the Chromium on PATH. Starting it is slow, so one launch serves many checks.
import { accessSync, constants } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */
/**
 * Opens a file, which may be followed by "#fragment". The options are Playwright's for a context.
 * @typedef {(file: string, options?: object) => Promise<Page>} Open
 */

const LAPTOP = { width: 1366, height: 800 };

function findChromium() {
    for (const name of ["chromium", "chromium-browser"]) {
        for (const folder of (process.env.PATH ?? "").split(delimiter)) {
            try {
                accessSync(join(folder, name), constants.X_OK);
                return join(folder, name);
            } catch {
                continue;
            }
        }
    }
    throw new Error("chromium is not on PATH");
}

/** @param {(browser: import("playwright-core").Browser) => Promise<void>} work */
export async function withBrowser(work) {
    const browser = await chromium.launch({
        executablePath: findChromium(),
        args: [
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
        ],
    });
    try {
        await work(browser);
    } finally {
        await browser.close();
    }
}

/**
 * Closes the pages that `work` opened, and throws if any of them logged an error, showed a
 * dialog or asked for anything but itself.
 * @param {import("playwright-core").Browser} browser
 * @param {(open: Open) => Promise<void>} work
 */
export async function withPages(browser, work) {
    const faults = [];
    const contexts = [];
    const open = async (file, options = {}) => {
        const context = await browser.newContext({ viewport: LAPTOP, offline: true, ...options });
        contexts.push(context);
        const page = await context.newPage();
        const [path, fragment] = file.split("#");
        const url = pathToFileURL(resolve(path)).href;
        page.on("pageerror", (error) => faults.push(`uncaught: ${error.stack}`));
        page.on("console", (message) => {
            if (message.type() === "error") faults.push(`console: ${message.text()}`);
        });
        page.on("dialog", (dialog) => {
            faults.push(`dialog: ${dialog.message()}`);
            dialog.dismiss();
        });
        page.on("request", (request) => {
            const asked = request.url().split("#")[0];
            if (asked !== url && !/^(data|blob):/.test(asked)) faults.push(`request: ${asked}`);
        });
        await page.goto(fragment ? `${url}#${fragment}` : url);
        return page;
    };
    try {
        await work(open);
    } catch (error) {
        faults.push(error.stack);
    }
    for (const context of contexts) await context.close();
    if (faults.length) throw new Error(faults.join("\n"));
}

/**
 * Runs each check and prints "ok NAME", or "not ok NAME" and an indented reason, for
 * `browser_check` in tests/helpers/browser.bash. $CHECK selects those whose name contains it.
 * @param {Record<string, (open: Open) => Promise<void>>} checks
 */
export async function runChecks(checks) {
    await withBrowser(async (browser) => {
        for (const [name, check] of Object.entries(checks)) {
            if (!name.includes(process.env.CHECK ?? "")) continue;
            try {
                await withPages(browser, check);
                console.log(`ok ${name}`);
            } catch (error) {
                console.log(`not ok ${name}\n${error.message.replace(/^/gm, "    ")}`);
            }
        }
    });
}
