//go:build agents && linux

package agents

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// A request holds what the model reads of a request in any of the three APIs.
type request struct {
	Model    string            `json:"model"`
	Tools    []json.RawMessage `json:"tools"`
	Messages []turn            `json:"messages"` // Anthropic
	Input    []turn            `json:"input"`    // OpenAI
	Contents []turn            `json:"contents"` // Gemini
}

type turn struct {
	Role    string          `json:"role"`
	Content parts           `json:"content"`
	Parts   parts           `json:"parts"`
	Output  json.RawMessage `json:"output"`
	Tools   json.RawMessage `json:"tools"`
}

type part struct {
	Type     string          `json:"type"`
	Text     string          `json:"text"`
	Content  json.RawMessage `json:"content"`
	Response json.RawMessage `json:"functionResponse"`
}

// parts may also be written as a bare string.
type parts []part

func (p *parts) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]part)(p))
	}
	*p = make(parts, 1)
	return json.Unmarshal(data, &(*p)[0].Text)
}

func (r *request) offersTools() bool {
	return len(r.Tools) > 0 || slices.ContainsFunc(r.Input, func(t turn) bool { return t.Tools != nil })
}

// transcript returns what was said in the user's name, and the tools' results.
func (r *request) transcript() (brief string, results []string) {
	var said strings.Builder
	for _, t := range slices.Concat(r.Messages, r.Input, r.Contents) {
		if t.Output != nil {
			results = append(results, string(t.Output))
		}
		for _, p := range slices.Concat(t.Content, t.Parts) {
			switch {
			case p.Type == "tool_result":
				results = append(results, string(p.Content))
			case p.Response != nil:
				results = append(results, string(p.Response))
			case t.Role == "user":
				said.WriteString(p.Text + "\n")
			}
		}
	}
	return said.String(), results
}

// An api turns a reply into the events of a response.
type api func(r reply, id string, req *request) []object

func apiAt(path string) api {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return anthropicEvents
	case strings.HasSuffix(path, "/responses"):
		return openAIEvents
	case strings.HasSuffix(strings.ToLower(path), "generatecontent"):
		return geminiEvents
	default:
		return nil
	}
}

func anthropicEvents(r reply, id string, req *request) []object {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": r.text}, "end_turn"
	if r.tool != "" {
		block = object{"type": "tool_use", "id": "toolu_" + id, "name": r.tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": toJSON(r.input)}, "tool_use"
	}
	return []object{
		{"type": "message_start", "message": object{
			"id": "msg_" + id, "type": "message", "role": "assistant", "model": req.Model, "content": []object{},
			"usage": object{"input_tokens": 100, "output_tokens": 1},
		}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": 20}},
		{"type": "message_stop"},
	}
}

func openAIEvents(r reply, id string, _ *request) []object {
	item := object{"type": "message", "role": "assistant", "id": "msg_" + id, "content": []object{{"type": "output_text", "text": r.text}}}
	if text, freeForm := r.input.(string); freeForm {
		item = object{"type": "custom_tool_call", "call_id": "call_" + id, "name": r.tool, "input": text}
	} else if r.tool != "" {
		item = object{"type": "function_call", "call_id": "call_" + id, "name": r.tool, "arguments": toJSON(r.input)}
	}
	if r.namespace != "" {
		item["namespace"] = r.namespace
	}
	return []object{
		{"type": "response.created", "response": object{"id": "resp_" + id}},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": object{
			"id": "resp_" + id, "usage": object{"input_tokens": 100, "output_tokens": 20, "total_tokens": 120},
		}},
	}
}

func geminiEvents(r reply, _ string, _ *request) []object {
	content := object{"text": r.text}
	if r.tool != "" {
		content = object{"functionCall": object{"name": r.tool, "args": r.input}}
	}
	return []object{{
		"candidates":    []object{{"index": 0, "finishReason": "STOP", "content": object{"role": "model", "parts": []object{content}}}},
		"usageMetadata": object{"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120},
	}}
}

// errorBody has the fields that each of the three APIs gives an error.
func errorBody(status int) object {
	kind := map[int]string{401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error", 500: "api_error"}[status]
	return object{"type": "error", "error": object{"type": kind, "code": status, "message": http.StatusText(status)}}
}

func toJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}
