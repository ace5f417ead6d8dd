// Many JavaScript pens, each writing a stroke a second. apps.py gives the plan on standard input.
// It prints a line when the pens have caught up, and at the end one with the delays of the verdicts, in ms.

import { json } from "node:stream/consumers";
import { setTimeout as pause } from "node:timers/promises";
import { Pen } from "../../wid_stream/client/web/pen.js";

const { url, tokens, inks, seconds, session, catchingUp } = await json(process.stdin);
const written = new Map(); // when, by session and the stroke's number + 1
const unanswered = new Set(); // ended sessions that await their final verdict
const delays = [];
let interruptions = 0;

const writers = [];
for (const [index, [id, token]] of Object.entries(tokens).entries()) {
  const pen = new Pen({ url, id, token });
  const ink = inks[index % inks.length];
  const start = 1 + Math.floor((index * (session - 1)) / Object.keys(tokens).length);
  for (let number = 0; number < start; number++) pen.write(ink[number % ink.length]);
  pen.addEventListener("verdict", ({ detail }) => {
    const began = written.get(`${detail.session} ${detail.strokes[1]}`);
    if (began) delays.push(performance.now() - began);
    if (detail.final) unanswered.delete(detail.session);
  });
  writers.push({ pen, ink });
  await pause((1000 * start) / catchingUp);
}
await Promise.all(writers.map(({ pen }) => pen.flush()));

const resumed = new Promise((resolve) => process.once("SIGUSR2", resolve));
console.log("caught up");
await resumed;
for (const { pen } of writers) pen.addEventListener("state", () => (interruptions += pen.state !== "online"));

const began = performance.now();
for (let tick = 0; tick < seconds * writers.length; tick++) {
  const early = began + (1000 * tick) / writers.length - performance.now();
  if (early > 0) await pause(early);
  const { pen, ink } = writers[(tick * 7919) % writers.length]; // a prime, to mix early and late pens
  written.set(`${pen.session} ${pen.strokes + 1}`, performance.now());
  pen.write(ink[pen.strokes % ink.length]);
  if (pen.strokes === session) {
    unanswered.add(pen.session);
    pen.end();
  }
}
await Promise.all(writers.map(({ pen }) => pen.flush()));
while (unanswered.size) await pause(100);
console.log(JSON.stringify({ delays, interruptions, strokes: written.size }));
for (const { pen } of writers) pen.close();
