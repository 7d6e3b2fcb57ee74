// Profiles the Node process or worker that loads it, and writes the profile as JSON.
// It is loaded through NODE_OPTIONS, which may not hold --cpu-prof.
const { readFileSync, renameSync, writeFileSync } = require("fs");
const { Session } = require("inspector");
const { SourceMap } = require("module");
const { isAbsolute } = require("path");
const { pathToFileURL } = require("url");
const { MessagePort, isMainThread, threadId } = require("worker_threads");

const kind = process.env.AGMO_PROFILE; // "time", "held" or "allocated"
const interval = Number(process.env.AGMO_SAMPLE); // microseconds or bytes
const stem = `${process.env.AGMO_PROFILES}/${process.pid}-${threadId}`;
const MIN_SAVE_INTERVAL_MS = 50;
const session = new Session();
const scripts = new Map(); // by id
const sourceMaps = new Map(); // by the script's id
let cpuAtStart;
let savedAt = Date.now();
let savedParts = 0;

// Calls the inspector and returns its result. A session in the same thread answers at once.
function callInspector(method, parameters = {}) {
  let answer;
  session.post(method, parameters, (error, result) => (answer = result));
  return answer;
}

// Returns a script's source map and the URL that its paths start from, or null.
function loadSourceMap(script) {
  try {
    const scriptUrl = isAbsolute(script.url) ? pathToFileURL(script.url) : new URL(script.url);
    const mapUrl = new URL(script.sourceMapURL, scriptUrl);
    const isInline = mapUrl.protocol === "data:";
    const text = isInline
      ? Buffer.from(script.sourceMapURL.split(",")[1], "base64")
      : readFileSync(mapUrl);
    const payload = JSON.parse(text);
    const sourceRoot = payload.sourceRoot ? payload.sourceRoot.replace(/\/?$/, "/") : ".";
    const root = new URL(sourceRoot, isInline ? scriptUrl : mapUrl);
    return { map: new SourceMap(payload), root };
  } catch {
    return null; // the frames then stay in the JavaScript that ran
  }
}

// Moves a frame to its original source, such as TypeScript, if its script has a source map.
function applySourceMap(frame) {
  const script = scripts.get(String(frame.scriptId));
  frame.url ||= script?.url ?? ""; // a heap profile forgets a script that has been collected
  const hasLine = frame.lineNumber >= 0;
  if (!hasLine || !script?.sourceMapURL || frame.url.includes("/node_modules/")) return;
  if (!sourceMaps.has(script.scriptId)) sourceMaps.set(script.scriptId, loadSourceMap(script));
  const source = sourceMaps.get(script.scriptId);
  const entry = source?.map.findEntry(frame.lineNumber, Math.max(frame.columnNumber, 0));
  if (entry?.originalSource) {
    frame.url = new URL(entry.originalSource, source.root).href;
    frame.lineNumber = entry.originalLine;
  }
}

function heapNodes(node) {
  return [node, ...node.children.flatMap(heapNodes)];
}

// Makes the debugger report every script, with its source map.
function watchScripts() {
  callInspector("Debugger.enable");
  callInspector("Debugger.setSkipAllPauses", { skip: true });
}

// Writes NAME.json whole or not at all, since the process may be stopped at any time.
function writeProfile(name, profile, nodes) {
  if (kind === "time") {
    watchScripts();
    callInspector("Debugger.disable");
  }
  for (const node of nodes) applySourceMap(node.callFrame);
  writeFileSync(`${name}.part`, JSON.stringify(profile));
  renameSync(`${name}.part`, `${name}.json`);
}

function startTiming() {
  callInspector("Profiler.start");
  cpuAtStart = process.cpuUsage();
}

// Saves the profile so far. node.py leaves this function's own samples out, by its name.
function save(keepProfiling) {
  if (kind === "time") {
    const { user, system } = process.cpuUsage(cpuAtStart);
    const profile = callInspector("Profiler.stop")?.profile;
    if (profile) {
      writeProfile(`${stem}-${savedParts}`, { ...profile, cpu: user + system }, profile.nodes);
      savedParts += 1;
    }
    if (keepProfiling) startTiming();
  } else {
    const profile = callInspector("HeapProfiler.getSamplingProfile")?.profile;
    if (profile) writeProfile(stem, { head: profile.head }, heapNodes(profile.head));
  }
  savedAt = Date.now();
}

// A harness stops its worker after the last message, so the profile is saved before each one.
function saveBefore(owner, method) {
  const send = owner[method];
  owner[method] = function (...message) {
    if (Date.now() - savedAt > MIN_SAVE_INTERVAL_MS) save(true);
    return send.apply(this, message);
  };
}

session.connect();
session.on("Debugger.scriptParsed", ({ params }) => scripts.set(params.scriptId, params));
if (kind === "time") {
  callInspector("Profiler.enable");
  callInspector("Profiler.setSamplingInterval", { interval });
  startTiming();
} else {
  watchScripts();
  callInspector("HeapProfiler.startSampling", {
    samplingInterval: interval,
    includeObjectsCollectedByMajorGC: kind === "allocated",
    includeObjectsCollectedByMinorGC: kind === "allocated",
  });
}
if (!isMainThread) saveBefore(MessagePort.prototype, "postMessage");
else if (process.send) saveBefore(process, "send");
process.on("exit", () => save(false));
