package mcp

import sdk "github.com/modelcontextprotocol/go-sdk/mcp"

// addTools registers CVM's fifteen tools, and then belay's own.
func (s *server) addTools(srv *sdk.Server) {
	add(s, srv, tool{
		name: "parsePlan", title: "Check and choose a plan", effect: drives,
		description: "Check a Markdown plan (CVM blocks, status tables or a checklist) and choose it for the next start. " +
			"An invalid plan is an error that names each line at fault. Next: loadFile.",
	}, s.parsePlan)
	add(s, srv, tool{
		name: "loadFile", title: "Load the plan executor", effect: drives,
		description: `Load the plan executor: pass programId "planexecutor" and filePath "@planexecutor". No other program can be loaded. Next: start.`,
	}, s.loadFile)
	add(s, srv, tool{
		name: "load", title: "Load a program from its source", effect: reads,
		description: "Always refuses: belay runs plans, not programs. Use loadFile.",
	}, s.load)
	add(s, srv, tool{
		name: "start", title: "Start an execution", effect: drives,
		description: "Start an execution of the plan that was parsed last. What is finished already stays finished. Next: getTask.",
	}, s.start)
	add(s, srv, tool{
		name: "restart", title: "Start an execution again", effect: drives,
		description: "Like start, but it makes up an id if none is given, and replaces any execution of that id. Progress is kept. Next: getTask.",
	}, s.restart)
	add(s, srv, tool{
		name: "getTask", title: "Get the task", effect: drives,
		description: `Get the task to do now. It repeats a task until that is answered, reports on checks that are still running, and says "Execution completed" at the end. ` +
			"Do what the task says, then call submitTask.",
	}, s.getTask)
	add(s, srv, tool{
		name: "submitTask", title: "Answer the task", effect: drives,
		description: "Answer the task that you were handed, once its work is done. belay then runs the checks, and commits if a phase is finished; " +
			"a check that fails leads to a FIX task. Pass the taskId, and the reply holds the next task.",
	}, s.submitTask)

	add(s, srv, tool{
		name: "status", title: "Show an execution's state", effect: reads,
		description: "Show the state of an execution, and which phase of how many it has reached.",
	}, s.status)
	add(s, srv, tool{
		name: "list_executions", title: "List executions", effect: reads,
		description: "List the project's executions with their states, to find one to resume with set_current.",
	}, s.listExecutions)
	add(s, srv, tool{
		name: "get_execution", title: "Show an execution", effect: reads,
		description: "Show an execution in full, with the task that awaits its answer.",
	}, s.getExecution)
	add(s, srv, tool{
		name: "set_current", title: "Choose the current execution", effect: drives,
		description: "Choose the execution that other tools use when they are given no executionId. Next: getTask.",
	}, s.setCurrent)
	add(s, srv, tool{
		name: "delete_execution", title: "Delete an execution", effect: deletes,
		description: "Forget an execution. The plan, its progress and its commits stay. Call it once for a token, and again with that token.",
	}, s.deleteExecution)
	add(s, srv, tool{
		name: "list_programs", title: "List programs", effect: reads,
		description: "List the ids under which the plan executor is loaded.",
	}, s.listPrograms)
	add(s, srv, tool{
		name: "delete_program", title: "Delete a program", effect: deletes,
		description: "Forget a program, which must then be loaded again before a start. Call it once for a token, and again with that token.",
	}, s.deleteProgram)
	add(s, srv, tool{
		name: "server_info", title: "Show the server's version", effect: reads,
		description: "Show the server's name and version, and count its programs and executions.",
	}, s.serverInfo)

	add(s, srv, tool{
		name: "note", title: "Leave a note", effect: records,
		description: "Leave a one-line discovery for later phases, whose tasks show the latest notes.",
	}, s.note)
	add(s, srv, tool{
		name: "run", title: "Run a plan in the background", effect: launches,
		description: "Have fresh agent processes do every remaining phase of a plan, unattended, with a verified commit for each. It spends the user's money, so use it only when asked. " +
			"It returns the preflight, and the run outlasts this conversation: follow it with `belay status` in a shell, and change no file meanwhile.",
	}, s.run)

	add(s, srv, tool{
		name: "flow_start", title: "Start the flow", effect: records,
		description: "Begin the gated flow, which takes a request through nine stages from intent to validation. Every flow_ tool says what comes next.",
	}, s.flowStart)
	add(s, srv, tool{
		name: "flow_status", title: "Show the flow's stage", effect: reads,
		description: "Show the flow's stage, what is recorded, and what comes next.",
	}, s.flowStatus)
	add(s, srv, tool{
		name: "flow_advance", title: "Leave the stage", effect: records,
		description: "Leave the flow's stage, if its criteria are met. Give the values that this stage asks for; stages 4, 7 and 8 take none. Only a person can confirm the workflow.",
	}, s.flowAdvance)
	add(s, srv, tool{
		name: "flow_ask", title: "Record a question", effect: records,
		description: "Record a question for the user. Show them the reply, wait, and pass what they say to flow_answer.",
	}, s.flowAsk)
	add(s, srv, tool{
		name: "flow_answer", title: "Record the user's reply", effect: records,
		description: "Record the user's reply to a question. Never answer for them.",
	}, s.flowAnswer)
	add(s, srv, tool{
		name: "flow_promote", title: "Make a stage strict", effect: records,
		description: "Make a stage of the flow strict, so that the hook refuses the tools that it does not list.",
	}, s.flowPromote)
}
