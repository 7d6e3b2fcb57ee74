// Loaded into every Node process and worker of a command, since NODE_OPTIONS may not hold --cpu-prof.
const { writeFileSync } = require("fs");
const { Session } = require("inspector");
const { threadId } = require("worker_threads");

const file = `${process.env.AGMO_PROFILES}/${process.pid}-${threadId}.cpuprofile`;
const session = new Session();
session.connect();
session.post("Profiler.enable");
session.post("Profiler.start");
process.on("exit", () =>
  session.post("Profiler.stop", (error, result) => {
    const { user, system } = process.cpuUsage();
    if (!error) writeFileSync(file, JSON.stringify({ ...result.profile, cpu: user + system }));
  }),
);
