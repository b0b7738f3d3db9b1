import { endTask } from "../../landing/index.js";
import { ofAllFeatures } from "../features.js";
import { dismiss, history, overview } from "../overview/index.js";
import { activity, timeline } from "./activity.js";
import { agents, trust } from "./agents.js";
import { cancel, promote } from "./cancel.js";
import { doctor } from "./doctor.js";
import { init, tryOut } from "./init.js";
import { cancelJob, job, jobStatus, jobs, jobTasks, retry, taskStatus } from "./jobs.js";
import { list, show } from "./list.js";
import { abandonMaps, map } from "./map.js";
import { diff, merge, mergeProgress, preview, setAside } from "./merge.js";
import { drop, rebase, status, statusMarkdown } from "./morning.js";
import { followPullRequests, pr, stopFollowing } from "./pull-requests.js";
import { read, readBack } from "./read.js";
import { message, queued, send, withdraw } from "./send.js";
import { spawn } from "./spawn.js";
import { acknowledge, inbox, proceed, restarted, wait } from "./wait.js";
import { surveyWork } from "./work.js";

/** The one table of methods. The Api's type, the socket's dispatch and the dashboard's routes follow from it. */
export const METHODS = {
  ...{ spawn, send, withdraw, message, cancel, promote },
  ...{ wait, proceed, restarted, inbox, acknowledge },
  ...{ show, list, read, readBack, queued, activity, timeline },
  ...{ map, abandonMaps, job, jobs, jobStatus, jobTasks, taskStatus, cancelJob, retry, surveyWork },
  ...{ diff, preview, merge, mergeProgress, setAside, endTask },
  ...{ status, statusMarkdown, drop, rebase, pr, followPullRequests, stopFollowing },
  ...{ overview, history, dismiss },
  ...{ agents, doctor, trust, init, tryOut },
  ...ofAllFeatures("methods"),
};
