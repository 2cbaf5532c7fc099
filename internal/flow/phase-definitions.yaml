# The stages of `belay flow`. A file of this name at a project's root replaces
# this one, for the flows started after it.
#
#   stage       its number: they count from 0, in order
#   strict      true refuses every tool that `allow` does not list; false warns
#   allow       kinds of tool: read, search, ask, web, todo, delegate, edit, shell,
#               other, and plan for writing a plan. The default is read, search, ask
#   ends        record     when each of `keys` is given to `belay flow advance`
#               answers    when at least one question is asked and all are answered
#               workflow   when the key `workflow` names a plan, or none
#               execution  when a person has confirmed and the plan is done;
#                          `allow` holds until the confirmation
#               checks     when belay has run the checks and they pass
#   on_none     the next stage if every key is `none`; otherwise it is the one below
#   on_failure  the stage to which failed checks lead
#   guide       what the agent is told to do
stages:
  - stage: 0
    name: Input Normalization
    strict: true
    allow: [read, search, ask]
    ends: record
    keys: [intent, scope]
    guide: >-
      Put what the user wants into one sentence (intent), and name the files or
      parts that it touches (scope). Ask if either is unclear.

  - stage: 1
    name: Semantic Routing
    ends: record
    keys: [axes]
    guide: Name the decisions on which the work turns.

  - stage: 2
    name: Codebase Reality
    ends: record
    keys: [reality]
    guide: Read the code in scope, and describe what it does today, with paths.

  - stage: 3
    name: Mismatch Evaluation
    ends: record
    keys: [mismatch]
    on_none: 5
    guide: >-
      Compare the intent with the code. Say where the request assumes something
      that is not so, or give `none`.

  - stage: 4
    name: Structured Questioning
    strict: true
    allow: [read, ask]
    ends: answers
    guide: >-
      Settle each mismatch with the user. Record a question, show it to them as
      belay words it, and record their reply. Recommend no option.

  - stage: 5
    name: Option Synthesis
    ends: record
    keys: [options]
    guide: Show the user the ways to do the work, with their trade-offs, and record them.

  - stage: 6
    name: Workflow Creation
    allow: [read, search, ask, plan]
    ends: workflow
    guide: >-
      Write the chosen way as a Markdown plan, and agree it with the user: in the
      next stage it cannot be edited before it is confirmed. Small work needs none.

  - stage: 7
    name: Execution
    strict: true
    allow: [read, search]
    ends: execution
    guide: Carry out the workflow.

  - stage: 8
    name: Validation
    ends: checks
    on_failure: 7
    guide: belay runs the checks itself when you advance.
