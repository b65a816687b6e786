package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tandem-mt/tandem/core/manifest"
	"github.com/tandem-mt/tandem/nmt"
	"github.com/tandem-mt/tandem/nmt/marian"
	"github.com/tandem-mt/tandem/smt"
)

func modelImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import PATH_OR_NAME --out MODEL",
		Short: "Convert a Moses, OPUS-MT, MarianMT or Marian model",
		Long: `Convert a phrase-based Moses system, given its moses.ini, or the folder of a MarianMT model
(transformers) or of a Marian model (npz).

If there is no such folder, OWNER/NAME is downloaded from huggingface.co, or from $HF_ENDPOINT.`,
		Example: "  tandem model import moses.ini --source-lang de --target-lang en --out smt\n  tandem model import Helsinki-NLP/opus-mt-de-en --out opus-de-en",
		Args:    cobra.ExactArgs(1),
	}
	out := outFolderFlag(cmd)
	source := cmd.Flags().String("source-lang", "", "code of the source language (default: the checkpoint's)")
	target := cmd.Flags().String("target-lang", "", "code of the target language (default: the checkpoint's)")
	threads := threadsFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ini := args[0]
		if _, err := os.Stat(filepath.Join(ini, "moses.ini")); err == nil {
			ini = filepath.Join(ini, "moses.ini")
		}
		info, err := os.Stat(ini)
		if err == nil && !info.IsDir() && filepath.Ext(ini) != ".npz" || err != nil && filepath.Ext(ini) == ".ini" {
			return importMoses(cmd, ini, *out, smt.Languages{Source: *source, Target: *target}, *threads)
		}
		download := errors.Is(err, fs.ErrNotExist) && marian.IsHubName(args[0])
		return createFolder(cmd.Context(), *out, func(dir string) error {
			from := args[0]
			if download {
				from = filepath.Join(dir, "download")
				defer os.RemoveAll(from)
				if err := os.Mkdir(from, 0o777); err != nil {
					return err
				} else if err := (marian.Hub{Log: logger(cmd)}).Download(cmd.Context(), args[0], from); err != nil {
					return fmt.Errorf("there is no folder %s; as the name of a model: %w", args[0], err)
				}
			}
			c, err := marian.Import(from)
			if err != nil {
				return err
			}
			c.SourceLanguage, c.TargetLanguage = cmp.Or(*source, c.SourceLanguage), cmp.Or(*target, c.TargetLanguage)
			if c.SourceLanguage == "" || c.TargetLanguage == "" {
				return usageError{fmt.Errorf("%s does not name its languages: give --source-lang and --target-lang", args[0])}
			}
			return saveNeural(c, dir)
		})
	}
	return cmd
}

func modelExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "export MODEL --out FOLDER",
		Short:   "Write a phrase-based model for Moses, or a post-norm Transformer as a MarianMT folder",
		Example: "  tandem model export out/systems/adapted/model --out adapted-marian",
		Args:    cobra.ExactArgs(1),
	}
	out := outFolderFlag(cmd)
	threads := threadsFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if m, err := manifest.Read(args[0]); err == nil && m.Engine == phraseEngine {
			return exportMoses(cmd, args[0], *out, *threads)
		}
		c, err := openNeural(args[0])
		if err != nil {
			return err
		}
		return createFolder(cmd.Context(), *out, func(dir string) error { return marian.Export(c, dir) })
	}
	return cmd
}

func modelEnsembleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ensemble MODEL MODEL... --out MODEL",
		Short: "Join neural models with the same languages and vocabularies into one",
		Example: `  tandem model ensemble out/systems/nmt/seed=*/model --out ensemble
  tandem model ensemble general adapted --weights 1,3 --combine interpolate --out mixed`,
		Args: cobra.MinimumNArgs(2),
	}
	out := outFolderFlag(cmd)
	weights := cmd.Flags().Float64Slice("weights", nil, "one for each model, of which only the ratios matter (default: equal)")
	combine := cmd.Flags().String("combine", "ensemble", "ensemble searches with all the models; interpolate makes one of their parameters' mean")
	threadsFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if _, err := nmt.Shares(*weights, len(args)); err != nil {
			return usageError{fmt.Errorf("--weights: %w", err)}
		} else if *combine != "ensemble" && *combine != "interpolate" {
			return usageError{fmt.Errorf("--combine is %q, and must be ensemble or interpolate", *combine)}
		}
		all, err := openNeural(args[0])
		if err != nil {
			return err
		}
		models := []*nmt.Model{all.Model}
		for _, dir := range args[1:] {
			c, err := openNeural(dir)
			if err != nil {
				return err
			} else if c.SourceLanguage != all.SourceLanguage || c.TargetLanguage != all.TargetLanguage {
				return fmt.Errorf("%s translates %s to %s, but %s translates %s to %s",
					dir, c.SourceLanguage, c.TargetLanguage, args[0], all.SourceLanguage, all.TargetLanguage)
			}
			models = append(models, c.Model)
		}
		if all.Model, err = nmt.Combine(*combine, models, *weights); err != nil {
			return err
		}
		return createFolder(cmd.Context(), *out, func(dir string) error { return saveNeural(all, dir) })
	}
	return cmd
}
