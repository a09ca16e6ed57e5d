<?php
$folder = getenv( 'WIKI_FOLDER' );
require "$folder/LocalSettings.php";

$wgArticlePath = '/wiki/$1';
$wgParserEnableLegacyMediaDOM = false;
$wgCacheDirectory = "$folder/cache";
$wgTmpDirectory = $folder;
$wgRateLimits = [];
$wgShowExceptionDetails = true;

$wgEnableUploads = true;
$wgGroupPermissions['*']['upload'] = $wgGroupPermissions['*']['reupload'] = true;
$wgUploadDirectory = "$folder/images";
$wgUploadPath = '/wikipedia/commons';
$wgUseImageMagick = false;
$wgGenerateThumbnailOnParse = false;

wfLoadExtensions( [ 'Cite', 'ParserFunctions' ] );
