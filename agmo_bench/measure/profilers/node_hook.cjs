// Loaded into every Node process and worker of a command, since NODE_OPTIONS may not hold --cpu-prof.
// AGMO_PROFILE is "time", "held" or "allocated".
const { readFileSync, renameSync, writeFileSync } = require("fs");
const { Session } = require("inspector");
const { SourceMap } = require("module");
const { isAbsolute } = require("path");
const { pathToFileURL } = require("url");
const { MessagePort, isMainThread, threadId } = require("worker_threads");

const kind = process.env.AGMO_PROFILE;
const interval = Number(process.env.AGMO_SAMPLE); // microseconds or bytes
const stem = `${process.env.AGMO_PROFILES}/${process.pid}-${threadId}`;
const LEAST_WORK = 50; // milliseconds between two savings
const session = new Session();
const scripts = new Map();
const sourceMaps = new Map();
let cpuAtStart;
let savedAt = Date.now();
let parts = 0;

// A session in the same thread answers at once.
function ask(method, parameters = {}) {
  let answer;
  session.post(method, parameters, (error, result) => (answer = result));
  return answer;
}

function sourceMapOf(script) {
  if (!sourceMaps.has(script.scriptId)) {
    let found = null;
    try {
      const base = isAbsolute(script.url) ? pathToFileURL(script.url) : new URL(script.url);
      const address = new URL(script.sourceMapURL, base);
      const isInline = address.protocol === "data:";
      const text = isInline ? Buffer.from(script.sourceMapURL.split(",")[1], "base64") : readFileSync(address);
      const payload = JSON.parse(text);
      const root = new URL(payload.sourceRoot ? payload.sourceRoot.replace(/\/?$/, "/") : ".", isInline ? base : address);
      found = { map: new SourceMap(payload), root };
    } catch {
      // The frame stays in the JavaScript that ran.
    }
    sourceMaps.set(script.scriptId, found);
  }
  return sourceMaps.get(script.scriptId);
}

function placeInSource(frame) {
  const script = scripts.get(String(frame.scriptId));
  frame.url ||= script?.url ?? ""; // a heap profile forgets a script that has been collected
  const source = frame.lineNumber >= 0 && script?.sourceMapURL && !frame.url.includes("/node_modules/") && sourceMapOf(script);
  const entry = source && source.map.findEntry(frame.lineNumber, Math.max(frame.columnNumber, 0));
  if (entry?.originalSource) {
    frame.url = new URL(entry.originalSource, source.root).href;
    frame.lineNumber = entry.originalLine;
  }
}

function heapNodes(node) {
  return [node, ...node.children.flatMap(heapNodes)];
}

// The debugger reports every script, with its source map.
function watchScripts() {
  ask("Debugger.enable");
  ask("Debugger.setSkipAllPauses", { skip: true });
}

function write(name, profile, nodes) {
  if (kind === "time") {
    watchScripts();
    ask("Debugger.disable");
  }
  for (const node of nodes) placeInSource(node.callFrame);
  writeFileSync(`${name}.part`, JSON.stringify(profile));
  renameSync(`${name}.part`, `${name}.json`);
}

function startTiming() {
  ask("Profiler.start");
  cpuAtStart = process.cpuUsage();
}

function save(goesOn) {
  if (kind === "time") {
    const { user, system } = process.cpuUsage(cpuAtStart);
    const profile = ask("Profiler.stop")?.profile;
    if (profile) write(`${stem}-${parts++}`, { ...profile, cpu: user + system }, profile.nodes);
    if (goesOn) startTiming();
  } else {
    const profile = ask("HeapProfiler.getSamplingProfile")?.profile;
    if (profile) write(stem, { head: profile.head }, heapNodes(profile.head));
  }
  savedAt = Date.now();
}

// A harness stops its worker after the last message, so the profile is saved before each one.
function saveBefore(owner, method) {
  const send = owner[method];
  owner[method] = function (...message) {
    if (Date.now() - savedAt > LEAST_WORK) save(true);
    return send.apply(this, message);
  };
}

session.connect();
session.on("Debugger.scriptParsed", ({ params }) => scripts.set(params.scriptId, params));
if (kind === "time") {
  ask("Profiler.enable");
  ask("Profiler.setSamplingInterval", { interval });
  startTiming();
} else {
  watchScripts();
  ask("HeapProfiler.startSampling", {
    samplingInterval: interval,
    includeObjectsCollectedByMajorGC: kind === "allocated",
    includeObjectsCollectedByMinorGC: kind === "allocated",
  });
}
if (!isMainThread) saveBefore(MessagePort.prototype, "postMessage");
else if (process.send) saveBefore(process, "send");
process.on("exit", () => save(false));
