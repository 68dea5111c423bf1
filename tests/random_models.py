"""Real architectures with random weights, made with no network."""

from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

import bench

TEMPLATE = (
    "<s>{% for message in messages %}{{ message.role }}\n"
    "{% if message.content is string %}{{ message.content }}{% else %}"
    "{% for part in message.content %}{{ 'PICTURE' if part.type == 'image' else part.text }}"
    "{% endfor %}{% endif %}</s>\n{% endfor %}{% if add_generation_prompt %}assistant\n{% endif %}"
)
QWEN_MARKS = ["<|vision_start|>", "<|image_pad|>", "<|vision_end|>", "<|video_pad|>"]
GEMMA_MARKS = {"boi_token": "<boi>", "eoi_token": "<eoi>", "image_token": "<soft>"}

TINY = {"hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2, "head_dim": 16}
TINY |= {"num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.15}
TINY_EYES = {"depth": 2, "hidden_size": 32, "intermediate_size": 32, "num_heads": 2}
# The dimensions of Qwen3-VL-8B.
FULL = {"hidden_size": 4096, "intermediate_size": 12288, "num_hidden_layers": 36, "head_dim": 128}
FULL |= {"num_attention_heads": 32, "num_key_value_heads": 8, "vocab_size": 151_936}


def make_tokenizer(**more):
    """Trained on the product's own prompts. It adds a start token, and so does the template."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    package = Path(bench.__file__).parent
    files = [*package.glob("*/*.jinja"), *package.glob("games/*.txt")]
    files += [package / "languages/english.toml", package / "judging/check/fair_looks.csv"]
    special = ["<s>", "</s>", "<pad>", *QWEN_MARKS, *GEMMA_MARKS.values()]
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        special_tokens=special, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator([file.read_text() for file in sorted(files)], trainer)
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token="<s>", eos_token="</s>", pad_token="<pad>", **more
    )


def make_model(folder, kind, full_size=False):
    """`kind` is llama, qwen3_vl (M-RoPE), qwen3_5 (recurrent layers) or gemma3 (sliding window)."""
    torch.manual_seed(0)
    tokenizer = make_tokenizer(extra_special_tokens=GEMMA_MARKS if kind == "gemma3" else {})
    text = {"vocab_size": len(tokenizer), "bos_token_id": 0, "eos_token_id": 1, "pad_token_id": 2}
    text |= {"max_position_embeddings": 8192, **(FULL if full_size else TINY)}
    if kind == "llama":
        tokenizer.chat_template = TEMPLATE
        config, processor = transformers.LlamaConfig(**text), tokenizer
    else:
        config, processor = (_gemma if kind == "gemma3" else _qwen)(kind, text, tokenizer)
    auto = (
        transformers.AutoModelForCausalLM
        if kind == "llama"
        else transformers.AutoModelForImageTextToText
    )
    with torch.device("cuda" if full_size else "cpu"):
        network = auto.from_config(config, dtype=torch.bfloat16 if full_size else torch.float32)
    with torch.no_grad():
        # Opposite rows: one of Yes and No is always likely, so verdicts are not all abstentions.
        rows = network.get_output_embeddings().weight
        yes, no = (tokenizer.encode(word, add_special_tokens=False)[0] for word in ("Yes", "No"))
        rows[yes] *= 20 if full_size else 3
        rows[no] = -rows[yes]
        if kind == "gemma3":  # its projection starts at zero, which would hide every picture
            network.model.multi_modal_projector.mm_input_projection_weight.normal_()
    network.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


def _qwen(kind, text, tokenizer):
    tiny = text["hidden_size"] == TINY["hidden_size"]
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_interleaved": True}
    rope["mrope_section"] = [4, 2, 2] if tiny else [24, 20, 20]
    eyes = {"out_hidden_size": text["hidden_size"], **(TINY_EYES if tiny else {})}
    if kind == "qwen3_5":
        rope["partial_rotary_factor"] = 1.0
        text |= {"layer_types": ["linear_attention", "full_attention"]}
        text |= {"linear_key_head_dim": 8, "linear_value_head_dim": 8}
    elif tiny:
        eyes["deepstack_visual_indexes"] = [0]
    start, image, end, video = tokenizer.convert_tokens_to_ids(QWEN_MARKS)
    config = transformers.AutoConfig.for_model(
        kind,
        text_config=text | {"rope_parameters": rope},
        vision_config=eyes,
        vision_start_token_id=start,
        vision_end_token_id=end,
        image_token_id=image,
        video_token_id=video,
    )
    size = {"shortest_edge": 4096, "longest_edge": 20_000 if tiny else 2_097_152}
    return config, transformers.Qwen3VLProcessor(
        image_processor=transformers.Qwen2VLImageProcessor(patch_size=16, size=size),
        video_processor=transformers.Qwen3VLVideoProcessor(),
        tokenizer=tokenizer,
        chat_template=TEMPLATE.replace("PICTURE", "".join(QWEN_MARKS[:3])),
    )


def _gemma(kind, text, tokenizer):
    windows = {"sliding_window": 24, "layer_types": ["sliding_attention", "full_attention"]}
    eyes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1}
    eyes |= {"num_attention_heads": 2, "image_size": 64, "patch_size": 16}
    marks = {
        f"{name}_index": tokenizer.convert_tokens_to_ids(mark) for name, mark in GEMMA_MARKS.items()
    }
    config = transformers.Gemma3Config(
        text_config=text | windows,
        vision_config=eyes,
        mm_tokens_per_image=4,
        tie_word_embeddings=False,
        **marks,
    )
    return config, transformers.Gemma3Processor(
        image_processor=transformers.Gemma3ImageProcessor(size={"height": 64, "width": 64}),
        tokenizer=tokenizer,
        image_seq_length=4,
        chat_template=TEMPLATE.replace("PICTURE", "<boi>"),
    )


def make_adapter(folder, base, targets, **options):
    """A LoRA adapter with random weights, strong enough to change what `base` says."""
    import peft

    sees = hasattr(transformers.AutoConfig.from_pretrained(base), "vision_config")
    auto = transformers.AutoModelForImageTextToText if sees else transformers.AutoModelForCausalLM
    network = auto.from_pretrained(str(base), dtype=torch.float32)
    torch.manual_seed(len(folder.name))
    config = peft.LoraConfig(r=4, lora_alpha=8, target_modules=targets, **options)
    adapted = peft.get_peft_model(network, config)
    for name, weight in adapted.named_parameters():
        if "lora_B" in name:
            weight.data.normal_(std=0.1)
    adapted.save_pretrained(folder)
    return folder
