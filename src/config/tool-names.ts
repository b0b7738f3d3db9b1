/** Whether a tool in a definition's list edits files or runs commands, by any vendor's name for it. */
export function changes(tool: string): boolean {
  return !reads(tool) && CHANGING.includes(partsOf(tool).set);
}

/** Whether a read-only child can still do what the tool is for. A tool that neither reads nor changes is unknown. */
export function reads(tool: string): boolean {
  const { set, member } = partsOf(tool);
  return READING.includes(set) || (CHANGING.includes(set) && READING.includes(member));
}

/** "bash" of "Bash(git diff:*)". Letter case, dashes and underscores vary from one author to the next. */
export function plainName(tool: string): string {
  return tool
    .replace(/\(.*/s, "")
    .replace(/^copilot_|[_-]/g, "")
    .toLowerCase();
}

/** Copilot writes a tool as "set/member". */
function partsOf(tool: string): { set: string; member: string } {
  const [set = "", member = ""] = plainName(tool).split("/");
  return { set, member };
}

const CHANGING = `
  edit write multiedit notebookedit patch applypatch create createfile createfiles createdirectory editfile editfiles
  editnotebook editnotebookfile createjupyternotebook newjupyternotebook writefile writefiles writetofile fswrite
  replace strreplace strreplaceeditor searchreplace replacestringinfile multireplacestringinfile inserteditintofile
  bash shell powershell monitor execute terminal executebash executecommand runcommand runcommands runinterminal
  runshellcommand runterminalcmd runterminalcommand runtask runtasks createandruntask runtests runnotebooks
  runnotebookcell`.match(/\w+/g) as string[];

const READING = `
  read notebookread view readfile readmanyfiles grep glob ls list listdir listdirectory lsp search codebase codesearch
  filesearch textsearch grepsearch semanticsearch searchfilecontent searchresults usages changes problems geterrors
  findtestfiles testfailure terminallastcommand terminalselection getterminaloutput gettaskoutput getnotebooksummary
  readnotebookcelloutput web fetch webfetch websearch fetchwebpage githubrepo think todo todos todoread todowrite
  managetodolist`.match(/\w+/g) as string[];
