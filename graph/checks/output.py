"""An agent's structured answer: parsed, validated, and then put to the agent's own check."""

from pydantic import BaseModel, ValidationError

from handrail.graph.checks.answers import Failed
from handrail.graph.checks.context import CheckContext
from handrail.graph.limits import Stop
from handrail.tools.definition import describe_faults
from handrail.tools.errors import BusinessError
from handrail.tools.invoke import invoke


def read_output(context: CheckContext, schema: type[BaseModel], text: str) -> BaseModel | Failed:
    try:
        # Models wrap JSON in a fence or a sentence.
        output = schema.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError as error:
        return Failed(Stop.INVALID_OUTPUT, f"{describe_faults(error)}.")
    services = context.run.services
    if services.agent.check_output is None:
        return output
    given = {"output": output, "results": context.present.results}
    tool_context = context.run.context(context.turn)
    try:
        checked = invoke(
            services.agent.check_output, tool_context, given, services.limits.tool_timeout
        )
    except BusinessError as error:
        return Failed(Stop.INVALID_OUTPUT, f"{error} {error.next_step}")
    return schema.model_validate(checked or output)
