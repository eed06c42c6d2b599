"""Reading a Hugging Face BERT into our own module."""

from pathlib import Path
from typing import Any

import torch
from huggingface_hub import get_hf_file_metadata, hf_hub_url, try_to_load_from_cache
from torch import Tensor

from ..errors import UserError

SPECIAL_TOKENS = ("[UNK]", "[CLS]", "[SEP]")
_HUB_SECONDS = 5
_COMMON_CHARACTERS = "的一是在不了有和人中"
_LAYER_NAMES = {
    "attention.output": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
    "output_norm": "output.LayerNorm",
}


def read_pretrained(name: str) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The settings and weights of a BERT, keeping only its single-character tokens."""
    from transformers import AutoConfig, AutoTokenizer, BertModel
    from transformers.utils import logging

    local = is_local(name)
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()  # it would report the unused pretraining head
    if local:  # only a download is worth a bar
        logging.disable_progress_bar()
    try:
        config = AutoConfig.from_pretrained(name, local_files_only=local)
        _check_architecture(name, config)
        tokens = AutoTokenizer.from_pretrained(name, local_files_only=local).get_vocab()
        if not all(token in tokens for token in (*SPECIAL_TOKENS, *_COMMON_CHARACTERS)):
            raise UserError(f"The encoder '{name}' has no vocabulary of Chinese characters.")
        bert, report = BertModel.from_pretrained(
            name,
            local_files_only=local,
            add_pooling_layer=False,
            dtype=torch.float32,
            output_loading_info=True,
        )
        if report["missing_keys"]:
            raise UserError(f"The encoder '{name}' lacks weights: {min(report['missing_keys'])}.")
    except UserError:
        raise
    except Exception as error:  # the hub, its HTTP client and each file format have their own
        raise _cannot_load(name, error) from error
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
    characters = sorted(token for token in tokens if len(token) == 1)
    kept = [tokens[token] for token in (*SPECIAL_TOKENS, *characters)]
    shape = {
        "vocabulary_size": len(kept),
        "positions": config.max_position_embeddings,
        "width": config.hidden_size,
        "depth": config.num_hidden_layers,
        "heads": config.num_attention_heads,
        "inner_width": config.intermediate_size,
        "epsilon": config.layer_norm_eps,
    }
    weights = _rename(bert.state_dict(), kept, config.num_hidden_layers)
    return {"characters": "".join(characters), "shape": shape}, weights


def is_local(name: str) -> bool:
    """Raises if the hub is needed and does not answer at once: its client retries for minutes."""
    if Path(name).is_dir():
        return True
    try:
        for weights in ("model.safetensors", "pytorch_model.bin"):
            if isinstance(try_to_load_from_cache(name, weights), str):
                return True
        get_hf_file_metadata(hf_hub_url(name, "config.json"), timeout=_HUB_SECONDS)
    except Exception as error:
        raise _cannot_load(name, error) from error
    return False


def _cannot_load(name: str, error: Exception) -> UserError:
    cause = str(error).strip().partition("\n")[0]
    return UserError(
        f"Cannot load the encoder '{name}': {cause}\n"
        "Set the `encoder` variable to a local BERT folder (--vars.encoder DIR, or --from DIR in "
        "`bsabcn train`), or set HF_ENDPOINT to a mirror of the Hugging Face hub."
    )


def _check_architecture(name: str, config: Any) -> None:
    positions = getattr(config, "position_embedding_type", "absolute")
    if config.model_type != "bert" or config.hidden_act != "gelu" or positions != "absolute":
        raise UserError(
            f"The encoder '{name}' ({config.model_type}) does not have BERT's architecture. "
            "Use one that does, such as bert-base-chinese, MacBERT or RoBERTa-wwm."
        )


def _rename(source: dict[str, Tensor], kept: list[int], depth: int) -> dict[str, Tensor]:
    first_segment = source["embeddings.token_type_embeddings.weight"][0]
    weights = {
        "characters.weight": source["embeddings.word_embeddings.weight"][kept],
        "positions.weight": source["embeddings.position_embeddings.weight"] + first_segment,
        "gap_before.weight": torch.zeros(3, len(first_segment)),
        "gap_after.weight": torch.zeros(3, len(first_segment)),
    }
    for kind in ("weight", "bias"):
        weights[f"embedding_norm.{kind}"] = source[f"embeddings.LayerNorm.{kind}"].clone()
        for layer in range(depth):
            ours, theirs = f"layers.{layer}", f"encoder.layer.{layer}"
            weights[f"{ours}.attention.query_key_value.{kind}"] = torch.cat(
                [source[f"{theirs}.attention.self.{x}.{kind}"] for x in ("query", "key", "value")]
            )
            for our_name, their_name in _LAYER_NAMES.items():
                weights[f"{ours}.{our_name}.{kind}"] = source[
                    f"{theirs}.{their_name}.{kind}"
                ].clone()
    return weights
