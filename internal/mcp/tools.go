package mcp

import sdk "github.com/modelcontextprotocol/go-sdk/mcp"

// addTools registers CVM's fifteen tools, and then belay's own.
func (s *server) addTools(srv *sdk.Server) {
	add(s, srv, tool{"parsePlan", "Check and choose a plan",
		"Check a Markdown plan (CVM blocks, status tables or a checklist) and choose it for the next start. " +
			"An invalid plan is an error that names each line at fault. Next: loadFile.", drives}, s.parsePlan)
	add(s, srv, tool{"loadFile", "Load the plan executor",
		`Load the plan executor: pass programId "planexecutor" and filePath "@planexecutor". No other program can be loaded. Next: start.`, drives}, s.loadFile)
	add(s, srv, tool{"load", "Load a program from its source",
		"Always refuses: belay runs plans, not programs. Use loadFile.", reads}, s.load)
	add(s, srv, tool{"start", "Start an execution",
		"Start an execution of the plan that was parsed last. What is finished already stays finished. Next: getTask.", drives}, s.start)
	add(s, srv, tool{"restart", "Start an execution again",
		"Like start, but it makes up an id if none is given, and replaces any execution of that id. Progress is kept. Next: getTask.", drives}, s.restart)
	add(s, srv, tool{"getTask", "Get the task",
		`Get the task to do now. It repeats a task until that is answered, reports on checks that are still running, and says "Execution completed" at the end. ` +
			"Do what the task says, then call submitTask.", drives}, s.getTask)
	add(s, srv, tool{"submitTask", "Answer the task",
		"Answer the task that you were handed, once its work is done. belay then runs the checks, and commits if a phase is finished; " +
			"a check that fails leads to a FIX task. Pass the taskId, and the reply holds the next task.", drives}, s.submitTask)

	add(s, srv, tool{"status", "Show an execution's state",
		"Show the state of an execution, and which phase of how many it has reached.", reads}, s.status)
	add(s, srv, tool{"list_executions", "List executions",
		"List the project's executions with their states, to find one to resume with set_current.", reads}, s.listExecutions)
	add(s, srv, tool{"get_execution", "Show an execution",
		"Show an execution in full, with the task that awaits its answer.", reads}, s.getExecution)
	add(s, srv, tool{"set_current", "Choose the current execution",
		"Choose the execution that other tools use when they are given no executionId. Next: getTask.", drives}, s.setCurrent)
	add(s, srv, tool{"delete_execution", "Delete an execution",
		"Forget an execution. The plan, its progress and its commits stay. Call it once for a token, and again with that token.", deletes}, s.deleteExecution)
	add(s, srv, tool{"list_programs", "List programs",
		"List the ids under which the plan executor is loaded.", reads}, s.listPrograms)
	add(s, srv, tool{"delete_program", "Delete a program",
		"Forget a program, which must then be loaded again before a start. Call it once for a token, and again with that token.", deletes}, s.deleteProgram)
	add(s, srv, tool{"server_info", "Show the server's version",
		"Show the server's name and version, and count its programs and executions.", reads}, s.serverInfo)

	add(s, srv, tool{"note", "Leave a note",
		"Leave a one-line discovery for later phases, whose tasks show the latest notes.", records}, s.note)
	add(s, srv, tool{"run", "Run a plan in the background",
		"Have fresh agent processes do every remaining phase of a plan, unattended, with a verified commit for each. It spends the user's money, so use it only when asked. " +
			"It returns the preflight, and the run outlasts this conversation: follow it with `belay status` in a shell, and change no file meanwhile.", launches}, s.run)

	add(s, srv, tool{"flow_start", "Start the flow",
		"Begin the gated flow, which takes a request through nine stages from intent to validation. Every flow_ tool says what comes next.", records}, s.flowStart)
	add(s, srv, tool{"flow_status", "Show the flow's stage",
		"Show the flow's stage, what is recorded, and what comes next.", reads}, s.flowStatus)
	add(s, srv, tool{"flow_advance", "Leave the stage",
		"Leave the flow's stage, if its criteria are met. Give the values that this stage asks for; stages 4, 7 and 8 take none. Only a person can confirm the workflow.", records}, s.flowAdvance)
	add(s, srv, tool{"flow_ask", "Record a question",
		"Record a question for the user. Show them the reply, wait, and pass what they say to flow_answer.", records}, s.flowAsk)
	add(s, srv, tool{"flow_answer", "Record the user's reply",
		"Record the user's reply to a question. Never answer for them.", records}, s.flowAnswer)
	add(s, srv, tool{"flow_promote", "Make a stage strict",
		"Make a stage of the flow strict, so that the hook refuses the tools that it does not list.", records}, s.flowPromote)
}
